#pragma once

#include <mercer/forward.hpp>

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mercer {

/// Why a solver ended.
enum class StopReason {
    converged,       ///< The tolerance was met, in double precision.
    stalled,         ///< Rounding error allows no more progress.
    iteration_limit, ///< `max_iterations` was reached.
    time_limit,      ///< Control::time_limit passed.
    interrupted,     ///< The stop token or the progress callback asked for it.
    unchecked,       ///< A user's own algorithm gave no summary, so nothing is known.
};

/// The enumerator's name.
std::string_view to_string(StopReason reason);

/// How a fit went, and how good its answer is.
struct Summary {
    bool converged = true;                          ///< Whether the tolerance was met.
    StopReason stop_reason = StopReason::converged; ///< Why the solver ended.
    double objective = 0;                           ///< The value of what the algorithm minimises.
    double gap = 0;       ///< The algorithm's distance from optimality, which `tolerance` limits.
    Index iterations = 0; ///< The solver's own steps.
    std::string method = {};                ///< What was really used, for people to read.
    std::vector<std::string> warnings = {}; ///< What a user should be told, in sentences.
    /// Given if the Gram was of low rank; <mercer/low_rank.hpp> defines it.
    std::optional<double> approximation_error = {};
};

/// Writes one line, and one more for each warning.
std::ostream& operator<<(std::ostream& stream, const Summary& summary);

} // namespace mercer
