#pragma once

#include <mercer/samples.hpp>

#include <filesystem>
#include <vector>

namespace mercer {

/// Samples with their targets.
struct Dataset {
    Samples samples;             ///< In the file's order.
    std::vector<double> targets; ///< One per sample, or none if the file has none.
};

/// Reads a file in LIBSVM's format as sparse samples. It may be compressed with gzip or bzip2, and
/// may be a pipe; `-` is standard input. Column 0 is index 1, or index 0 if the file uses that; a
/// model lines up two files by their indices all the same.
/// Throws DataError with the file, line and cause.
Dataset read_libsvm(const std::filesystem::path& path);

} // namespace mercer
