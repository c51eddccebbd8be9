#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/qp_context.hpp>

namespace mercer::detail::qp {

Context::Context(const Gram& gram, double tolerance, std::optional<Index> max_iterations,
                 Index duals, Index variables, std::string_view purpose, const Control& control)
    : given_(primal_if_it_fits(gram, hessian_copies, control)), fast_(given_), run_(control),
      limits_{tolerance, max_iterations} {

    const GramNode& node = impl(given_);
    is_hiding_features_ = node.features() != impl(gram).features();
    require_undivided(purpose, node);
    const double solver_bytes = Solver::least_bytes(node, variables);
    run_ = run_.claim(
        {.held = 64 * static_cast<double>(node.size()) + 400 * static_cast<double>(duals),
         .per_thread = node.traits().thread_bytes(),
         .later = solver_bytes},
        purpose);
    if (node.features() != nullptr) {
        ProductPlan plan = plan_products(
            given_, run_, solver_bytes * static_cast<double>(std::min(duals, run_.threads())));
        fast_ = plan.gram;
        for_fast_ = std::move(plan.stored);
        return;
    }
    indefinite_ = screen(node, run_.unstoppable());
    diagonal_ = diagonal(node, run_.unstoppable());
    // Samples are packed again for each pair, level and round.
    if (std::isfinite(node.bound().error) || node.is_precomputed()) {
        const Run part = run_.with_memory((run_.memory() - static_cast<Index>(solver_bytes)) / 4);
        if (const auto staged = node.staged(part.unstoppable())) {
            fast_ = staged->first;
            for_fast_ = run_.reserve(static_cast<double>(staged->second), "a copy of the samples");
        }
    }
}

Dual Context::dual_on(Indices samples) const {
    std::vector<double> own =
        diagonal_.empty() ? std::vector<double>(samples.size()) : gather(diagonal_, samples);
    return {std::move(samples), std::move(own), {}, {}, {}};
}

Solution Context::solve_alone(Dual dual, double tolerance, double unit) const {
    for (std::vector<double>* values : {&dual.target, &dual.lower, &dual.upper, &dual.start}) {
        std::ranges::for_each(*values, [=](double& value) { value /= unit; });
    }
    Limits limits = limits_;
    limits.tolerance = tolerance;
    limits.report = [&](double part) { run_.report("training", part); };
    const Index samples = std::ssize(dual.samples);
    Solution solution =
        Solver(gram(), samples, run_, std::ssize(dual.target) / samples).solve(dual, limits);
    std::ranges::for_each(solution.beta, [=](double& beta) { beta *= unit; });
    std::ranges::for_each(solution.offsets, [=](double& offset) { offset *= unit; });
    solution.gap *= unit;
    solution.objective *= unit * unit;
    return solution;
}

Summary Context::summarize(const std::vector<const Solution*>& solutions) const {
    Summary summary;
    bool used_float = false;
    bool used_cache = false;
    for (const Solution* solution : solutions) {
        if (!std::isfinite(solution->objective)) {
            refuse_overflow();
        }
        summary.objective += solution->objective;
        summary.gap = std::max(summary.gap, solution->gap);
        summary.iterations += solution->iterations;
        summary.stop_reason = std::max(summary.stop_reason, solution->stop_reason);
        used_float |= solution->used_float;
        used_cache |= solution->used_cache;
    }
    summary.converged = summary.stop_reason == StopReason::converged;
    const std::string target =
        is_offloaded(gram(), run_) ? "" : fmt::format(" ({})", simd::target());
    summary.method =
        gram().features() != nullptr
            ? "augmented Lagrangian with Newton steps"
            : fmt::format("two-level SMO on {} tiles{}, rows {}{}", used_float ? "float" : "double",
                          target, used_cache ? "cached" : "recomputed",
                          used_float ? ", checked in double" : "");
    return summary;
}

std::optional<std::string>
Context::indefiniteness(const std::vector<const Solution*>& solutions) const {
    if (!indefinite_ && !gram().is_valid() &&
        std::ranges::any_of(solutions, &Solution::met_negative_curvature)) {
        return "the Gram matrix is indefinite";
    }
    return indefinite_;
}

void Context::refuse_overflow() const {
    fail("with the kernel {} and these options, the solution overflows double precision",
         brief_text(given_.kernel()));
}

} // namespace mercer::detail::qp
