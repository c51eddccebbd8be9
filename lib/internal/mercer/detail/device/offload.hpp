#pragma once

#include <mercer/detail/gram/tiler.hpp>
#include <mercer/detail/run/run.hpp>

/// What a solver plans by, wherever its run computes a matrix's entries.
namespace mercer::detail {

/// Whether the run has a device, and the entries are a kernel's. Its operations then go there
/// whole, and need no packs, caches or stored copies on the host.
inline bool is_offloaded(const Tiler& tiler, const Run& run) {
    return run.device() != nullptr && tiler.select({}).has_value();
}

/// `TileTraits::cycles`, in the host's time.
double entry_cycles(const Tiler& tiler, const Run& run);

/// `Tiler::bound`, for the float arithmetic that this run uses.
Bound entry_bound(const Tiler& tiler, const Run& run);

/// The fewest rows that are worth asking for at once.
inline Index least_rows(const Tiler& tiler, const Run& run) {
    return is_offloaded(tiler, run) ? 1024 : 1;
}

/// Ends the summary's method with the run's device, if it has one.
void name_device(Summary& summary, const Run& run);

/// Throws OptionError if the run has a device, which `purpose` would leave idle.
void require_cpu(std::string_view purpose, const Run& run);

} // namespace mercer::detail
