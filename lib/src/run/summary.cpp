#include <mercer/detail/require.hpp>
#include <mercer/detail/run/stop_reason.hpp>

#include <fmt/format.h>

#include <ostream>

namespace mercer {

std::string_view to_string(StopReason reason) {
    switch (reason) {
    case StopReason::converged:
        return "converged";
    case StopReason::stalled:
        return "stalled";
    case StopReason::iteration_limit:
        return "iteration_limit";
    case StopReason::time_limit:
        return "time_limit";
    case StopReason::unchecked:
        return "unchecked";
    case StopReason::interrupted:
        break;
    }
    return "interrupted";
}

StopReason detail::stop_reason_named(std::string_view name) {
    for (int k = 0; k <= static_cast<int>(StopReason::unchecked); ++k) {
        if (to_string(static_cast<StopReason>(k)) == name) {
            return static_cast<StopReason>(k);
        }
    }
    fail("the reason to stop, '{:.40}', is unknown to this version of Mercer", name);
}

std::ostream& operator<<(std::ostream& stream, const Summary& summary) {
    if (summary.stop_reason == StopReason::unchecked) {
        stream << "convergence was not checked";
    } else {
        stream << (summary.converged
                       ? "converged"
                       : fmt::format("not converged ({})", to_string(summary.stop_reason)))
               << fmt::format(" after {} iterations: objective {:.7g}, gap {:.3g}",
                              summary.iterations, summary.objective, summary.gap);
    }
    if (!summary.method.empty()) {
        stream << "; " << summary.method;
    }
    for (const std::string& warning : summary.warnings) {
        stream << "\nwarning: " << warning;
    }
    return stream;
}

} // namespace mercer
