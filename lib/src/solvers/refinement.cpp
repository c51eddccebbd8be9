#include <mercer/detail/solvers/refinement.hpp>

namespace mercer::detail {

Summary solve_refined(const RefinedSystem& system, arma::mat residual, arma::mat& x,
                      double tolerance, std::optional<Index> max_iterations, const Run& run) {
    const Index most = max_iterations.value_or(default_linear_iterations);
    Summary summary{.gap = system.gap(residual, {})};
    const auto must_end = [&] {
        return summary.iterations >= most || (system.gives_up && system.gives_up(summary));
    };
    const auto iterate = [&](bool is_rough) {
        const double reach = is_rough ? system.rough_reach : 1e-12;
        const double aim = std::max(0.8 * tolerance, reach * summary.gap);
        const CgTest is_done = [&](const arma::mat& left, const arma::rowvec& size) {
            summary.gap = system.gap(left, size);
            run.report("solving", std::log(summary.gap) / std::log(tolerance));
            return summary.gap <= aim || must_end();
        };
        LinearSystem operations = system.exact;
        operations.apply = is_rough ? system.rough_apply : system.exact.apply;
        const bool is_definite =
            conjugate_gradients(operations, residual, x, summary.iterations, is_done);
        if (!is_definite && !is_rough && system.on_indefinite) {
            system.on_indefinite();
        }
    };

    const auto stopped = until_stopped(run, [&] {
        bool is_rough = system.rough_apply != nullptr;
        while (summary.gap > tolerance && !must_end()) {
            const double checked_gap = summary.gap;
            const arma::mat checked = x;
            if (system.is_direct) {
                x += system.exact.precondition(residual);
                ++summary.iterations;
            } else {
                iterate(is_rough);
            }
            arma::mat next = system.residual(x);
            summary.gap = system.gap(next, {});
            // The residual need not fall at each step, but then ½xᵀAx − bᵀx must.
            if (summary.gap <= checked_gap ||
                arma::accu(system.exact.dot(x - checked, residual + next)) > 0) {
                residual = std::move(next);
            } else {
                x = checked;
                summary.gap = checked_gap;
                residual = system.residual(x);
            }
            if (summary.gap > checked_gap / 4) {
                if (!is_rough) {
                    break;
                }
                is_rough = false;
            }
        }
    });
    if (stopped || !(summary.gap <= tolerance)) {
        summary.converged = false;
        summary.stop_reason = stopped.value_or(
            summary.iterations >= most ? StopReason::iteration_limit : StopReason::stalled);
    }
    return summary;
}

} // namespace mercer::detail
