#include "svm/machine.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail::svm {

Machine::Machine(const qp::Dual& dual, qp::Solution solved)
    : offset(solved.offsets[0]), solution(std::move(solved)) {
    const std::vector<double> all = std::exchange(solution.beta, {});
    const std::size_t count = dual.samples.size();
    for (std::size_t s = 0; s < count; ++s) {
        double sum = 0;
        bool inside = false;
        for (std::size_t v = s; v < all.size(); v += count) {
            sum += all[v];
            inside = inside || (all[v] > dual.lower[v] && all[v] < dual.upper[v]);
        }
        if (sum != 0) {
            support.push_back(dual.samples[s]);
            beta.push_back(sum);
            is_free.push_back(inside);
        }
    }
}

FitContext::FitContext(const Gram& gram, double tolerance, std::optional<Index> max_iterations,
                       Index machines, Index variables, const Control& control)
    : given_(primal_if_it_fits(gram, qp::hessian_copies, control)), fast_(given_), run_(control),
      limits_{tolerance, max_iterations} {

    const GramNode& node = impl(given_);
    is_hiding_features_ = node.features() != impl(gram).features();
    require_undivided("a support vector machine", node);
    const double solver_bytes = qp::Solver::least_bytes(node, variables);
    run_ = run_.claim(
        {.held = 64 * static_cast<double>(node.size()) + 400 * static_cast<double>(machines),
         .per_thread = node.traits().thread_bytes(),
         .later = solver_bytes},
        "this support vector machine");
    if (node.features() != nullptr) {
        ProductPlan plan = plan_products(
            given_, run_, solver_bytes * static_cast<double>(std::min(machines, run_.threads())));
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

qp::Dual FitContext::dual_on(Indices samples) const {
    std::vector<double> own =
        diagonal_.empty() ? std::vector<double>(samples.size()) : gather(diagonal_, samples);
    return {std::move(samples), std::move(own), {}, {}, {}};
}

std::vector<double> FitContext::values(const Machine& machine, IndexSpan rows) const {
    if (const Features* features = gram().features()) {
        const Index count = std::ssize(machine.support);
        arma::mat function =
            features->combine(machine.support, {{0, count}, sequence(count), machine.beta}, run_);
        function.back() = machine.offset;
        return to_vector(features->subset(rows).values(function, run_));
    }
    std::vector<double> result(rows.size(), machine.offset);
    add_combination(machine.support, machine.beta,
                    Strip(gram(), {rows.begin(), rows.end()}, Side::columns, Precision::f64),
                    result, run_);
    return result;
}

Machine solve_alone(const FitContext& context, qp::Dual dual, double tolerance, double unit) {
    for (std::vector<double>* values : {&dual.target, &dual.lower, &dual.upper, &dual.start}) {
        std::ranges::for_each(*values, [=](double& value) { value /= unit; });
    }
    qp::Limits limits = context.limits();
    limits.tolerance = tolerance;
    limits.report = [&](double part) { context.run().report("training", part); };
    Machine machine(dual, qp::Solver(context.gram(), std::ssize(dual.samples), context.run(),
                                     std::ssize(dual.target) / std::ssize(dual.samples))
                              .solve(dual, limits));
    qp::Solution& solution = machine.solution;
    std::ranges::for_each(machine.beta, [=](double& beta) { beta *= unit; });
    for (double* value :
         {&machine.offset, &solution.offsets[0], &solution.offsets[1], &solution.gap}) {
        *value *= unit;
    }
    solution.objective *= unit * unit;
    return machine;
}

Summary FitContext::summarize(const std::vector<Machine>& machines, Index support) const {
    Summary summary;
    bool used_float = false;
    bool used_cache = false;
    bool is_indefinite = indefinite_.has_value();
    for (const Machine& machine : machines) {
        const qp::Solution& solution = machine.solution;
        if (!std::isfinite(solution.objective) || !std::isfinite(machine.offset)) {
            fail("with the kernel {} and these options, the solution overflows double precision",
                 brief_text(given_.kernel()));
        }
        summary.objective += solution.objective;
        summary.gap = std::max(summary.gap, solution.gap);
        summary.iterations += solution.iterations;
        summary.stop_reason = std::max(summary.stop_reason, solution.stop_reason);
        used_float |= solution.used_float;
        used_cache |= solution.used_cache;
        is_indefinite |= solution.met_negative_curvature && !gram().is_valid();
    }
    if (support == 0 && summary.stop_reason == StopReason::converged) {
        summary.warnings.emplace_back(
            "there are no support vectors, so the model is a constant: epsilon or "
            "the tolerance is too large for these targets");
    }
    if (gram().features() != nullptr) {
        summary.method = "augmented Lagrangian with Newton steps";
        return summary;
    }
    const std::string target =
        is_offloaded(gram(), run_) ? "" : fmt::format(" ({})", simd::target());
    summary.method = fmt::format(
        "two-level SMO on {} tiles{}, rows {}{}", used_float ? "float" : "double", target,
        used_cache ? "cached" : "recomputed", used_float ? ", checked in double" : "");
    if (is_indefinite) {
        summary.warnings.push_back(indefinite_.value_or("the Gram matrix is indefinite") +
                                   "; the solution may be only a local optimum");
    }
    if (10 * support >= 9 * given_.size()) {
        if (const auto warning = near_identity_warning(impl(given_), run_)) {
            summary.warnings.push_back(*warning);
        }
    }
    return summary;
}

Model FitContext::finish(ModelData model, const std::vector<Machine>& machines,
                         const std::vector<Indices>& groups) const {
    auto& state = model.as<SvmState>();
    Indices places(given_.size(), -1);
    std::vector<bool> on_margin(given_.size());
    for (const Machine& machine : machines) {
        for (std::size_t k = 0; k < machine.support.size(); ++k) {
            places[machine.support[k]] = 0;
            on_margin[machine.support[k]] = on_margin[machine.support[k]] || machine.is_free[k];
        }
        state.objectives.push_back(machine.solution.objective);
        state.iterations.push_back(machine.solution.iterations);
        state.free_counts.push_back(std::ranges::count(machine.is_free, true));
    }
    Combination functions;
    for (const Indices& members : groups) {
        const Index before = std::ssize(functions.basis);
        for (const Index row : members) {
            if (places[row] == 0) {
                places[row] = std::ssize(functions.basis);
                functions.basis.push_back(row);
            }
        }
        state.support_counts.push_back(std::ssize(functions.basis) - before);
    }
    for (const Machine& machine : machines) {
        for (std::size_t k = 0; k < machine.support.size(); ++k) {
            functions.coefficients.add(places[machine.support[k]], machine.beta[k]);
        }
        functions.coefficients.end_output();
        functions.offsets.push_back(machine.offset);
    }
    Indices margin = sequence(given_.size());
    std::erase_if(margin, [&](Index row) { return !on_margin[row]; });

    if (gram().features() == nullptr && !is_hiding_features_) {
        state.support = functions.basis;
        state.dual = functions.coefficients;
        state.margin_rows = std::move(margin);
    } else {
        state.dual.starts.assign(machines.size() + 1, 0);
    }
    state.samples = given_.size();
    state.intercepts = functions.offsets;

    const std::vector<std::string> earlier = model.summary.warnings;
    model.summary = summarize(machines, std::ssize(functions.basis));
    model.summary.warnings.insert(model.summary.warnings.begin(), earlier.begin(), earlier.end());
    model.expansions = {
        (gram().features() == nullptr ? impl(given_) : gram()).expand(std::move(functions))};
    return finish_model(std::move(model), gram(), run_);
}

} // namespace mercer::detail::svm
