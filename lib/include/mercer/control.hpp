#pragma once

#include <mercer/forward.hpp>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace mercer {

/// How far a call has come.
struct Progress {
    std::string_view stage; ///< What is being done, for people to read.
    double fraction = 0;    ///< An estimate, from 0 to 1, of how much of the stage is done.
};

/// The resources of one call, and the ways to watch and stop it. The same input, seed, threads,
/// memory and device give the same bits.
struct Control {
    detail::ByName by_name = {};
    /// The most threads to use. By default, what the CPU affinity and quota allow.
    std::optional<Index> threads = {};
    /// Bytes of working memory, beyond the data and the result. Work that cannot be done in it
    /// throws DataError, with the size that it needs. By default, half of what the machine, its
    /// control groups and `ulimit -v` allow.
    std::optional<Index> memory = {};
    std::uint64_t seed = 0; ///< Of everything that is drawn at random.
    /// Seconds after which the call stops.
    std::optional<double> time_limit = {};
    /// Called at most 20 times a second, from any thread but never from two at once. Returning
    /// false stops the call.
    std::function<bool(const Progress&)> progress = {};
    /// A stopped fit returns the best model so far, marked in its summary. A call that has no
    /// partial result yet throws Stopped.
    std::stop_token stop = {};

    /// Where kernel values are computed: `cpu`, `gpu` (the best one found), `cuda`, `cuda:N`,
    /// `opencl` or `opencl:N`. A device that is absent or fails throws Error, and a kernel that
    /// cannot run on it throws DataError. `memory` limits only the host's.
    std::string device = "cpu";
};

} // namespace mercer
