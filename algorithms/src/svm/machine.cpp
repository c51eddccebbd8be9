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

std::vector<double> FitContext::values(const Machine& machine, IndexSpan rows) const {
    if (const Features* features = gram().features()) {
        const Index count = std::ssize(machine.support);
        arma::mat function =
            features->combine(machine.support, {{0, count}, sequence(count), machine.beta}, run());
        function.back() = machine.offset;
        return to_vector(features->subset(rows).values(function, run()));
    }
    std::vector<double> result(rows.size(), machine.offset);
    add_combination(machine.support, machine.beta,
                    Strip(gram(), {rows.begin(), rows.end()}, Side::columns, Precision::f64),
                    result, run());
    return result;
}

Summary FitContext::summary_of(const std::vector<Machine>& machines, Index support) const {
    std::vector<const qp::Solution*> solutions;
    for (const Machine& machine : machines) {
        if (!std::isfinite(machine.offset)) {
            refuse_overflow();
        }
        solutions.push_back(&machine.solution);
    }
    Summary summary = summarize(solutions);
    if (support == 0 && summary.stop_reason == StopReason::converged) {
        summary.warnings.emplace_back(
            "there are no support vectors, so the model is a constant: epsilon or "
            "the tolerance is too large for these targets");
    }
    if (const auto finding = indefiniteness(solutions)) {
        summary.warnings.push_back(*finding + "; the solution may be only a local optimum");
    }
    if (10 * support >= 9 * given().size()) {
        if (const auto warning = near_identity_warning(impl(given()), run())) {
            summary.warnings.push_back(*warning);
        }
    }
    return summary;
}

Model FitContext::finish(ModelData model, const std::vector<Machine>& machines,
                         const std::vector<Indices>& groups) const {
    auto& state = model.as<SvmState>();
    Indices places(given().size(), -1);
    std::vector<bool> on_margin(given().size());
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
    Indices margin = sequence(given().size());
    std::erase_if(margin, [&](Index row) { return !on_margin[row]; });

    if (gram().features() == nullptr && !is_hiding_features()) {
        state.support = functions.basis;
        state.dual = functions.coefficients;
        state.margin_rows = std::move(margin);
    } else {
        state.dual.starts.assign(machines.size() + 1, 0);
    }
    state.samples = given().size();
    state.intercepts = functions.offsets;

    const std::vector<std::string> earlier = model.summary.warnings;
    model.summary = summary_of(machines, std::ssize(functions.basis));
    model.summary.warnings.insert(model.summary.warnings.begin(), earlier.begin(), earlier.end());
    model.expansions = {
        (gram().features() == nullptr ? impl(given()) : gram()).expand(std::move(functions))};
    return finish_model(std::move(model), gram(), run());
}

} // namespace mercer::detail::svm
