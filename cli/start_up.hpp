#pragma once

namespace mercer::cli {

/// OpenBLAS starts a thread for each processor as it loads. Mercer never uses them; they spin for
/// longer than a small job takes, and under `ulimit -v` their buffers may not fit, which hangs
/// them. So the programs load with one processor allowed, and this gives the others back.
void restore_processors();

} // namespace mercer::cli
