#include "device/session.hpp"

#include <mercer/detail/device/offload.hpp>
#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/require.hpp>

#include <algorithm>

namespace mercer::detail {

double entry_cycles(const Tiler& tiler, const Run& run) {
    const double on_host = tiler.traits().cycles;
    return is_offloaded(tiler, run) ? std::clamp(on_host / 32, 0.5, 5.0) : on_host;
}

Bound entry_bound(const Tiler& tiler, const Run& run) {
    Bound bound = tiler.bound();
    if (const auto selection = run.device() != nullptr ? tiler.select({}) : std::nullopt) {
        // OpenCL lets a function be a few units off in the last place. A device also applies each
        // factor by itself, where the host merges them, so each must be well within float's range.
        bound.error = 2 * bound.error + 8 * float_rounding * bound.magnitude;
        for (const double parameter : selection->kernel->program().parameters()) {
            if (parameter != 0 && std::abs(std::log10(std::abs(parameter))) > 10) {
                bound.error = Bound().error;
            }
        }
    }
    return bound;
}

void name_device(Summary& summary, const Run& run) {
    if (const DeviceSession* session = run.device()) {
        summary.method += "; on " + session->device().title();
    }
}

void require_cpu(std::string_view purpose, const Run& run) {
    if (const DeviceSession* session = run.device()) {
        fail<OptionError>("the device is {}, but {} multiplies by no Gram matrix, so it runs only "
                          "on the CPU",
                          session->device().title(), purpose);
    }
}

} // namespace mercer::detail
