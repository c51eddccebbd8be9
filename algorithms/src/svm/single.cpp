// The machines with one function: SVR, ν-SVR and the one-class SVM.
#include "supervision.hpp"
#include "svm/machine.hpp"

#include <mercer/algorithms/one_class.hpp>
#include <mercer/algorithms/svr.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail::svm {
namespace {

/// Solves with β and the targets in units of `unit`, a power of two. The tolerance and the choice
/// of float then mean the same for small targets as for ordinary ones.
Machine solve_alone(const FitContext& context, smo::Dual dual, const WarmStart& warm,
                    double tolerance, double unit) {
    warm.apply(dual, 0);
    for (std::vector<double>* values : {&dual.target, &dual.lower, &dual.upper, &dual.start}) {
        std::ranges::for_each(*values, [=](double& value) { value /= unit; });
    }
    smo::Limits limits = context.limits();
    limits.tolerance = tolerance;
    limits.report = [&](double part) { context.run().report("training", part); };
    Machine machine(dual, smo::Solver(context.gram(), std::ssize(dual.samples), context.run(),
                                      std::ssize(dual.target) / std::ssize(dual.samples))
                              .solve(dual, limits));
    smo::Solution& solution = machine.solution;
    std::ranges::for_each(machine.beta, [=](double& beta) { beta *= unit; });
    for (double* value :
         {&machine.offset, &solution.offsets[0], &solution.offsets[1], &solution.gap}) {
        *value *= unit;
    }
    solution.objective *= unit * unit;
    return machine;
}

/// `options.epsilon` is 0 if `nu` is given.
SvrModel fit_regressor(const Svr& options, std::optional<double> nu, const Gram& gram,
                       std::span<const double> targets, std::span<const double> given,
                       const Control& control) {

    check_targets(targets, 1, gram.size());
    const Weights weights(given, impl(gram));
    const FitContext context(suited_to_cost(gram, options.c / target_scale(targets), control),
                             options.tolerance, options.max_iterations, 1, 2 * gram.size(),
                             control);
    ModelData model{.algorithm = nu ? &row_of(NuSvr()) : &row_of(Svr()),
                    .state = SvmState{.c = options.c}};

    // Each sample has one variable that pulls the function up, and one that pulls it down.
    smo::Dual dual = context.dual_on(weights.positive_rows());
    for (const bool up : {true, false}) {
        for (const Index row : dual.samples) {
            dual.target.push_back(targets[row] + (up ? -options.epsilon : options.epsilon));
            dual.lower.push_back(up ? 0 : -options.c * weights[row]);
            dual.upper.push_back(up ? options.c * weights[row] : 0);
        }
        if (nu) {
            dual.groups.resize(dual.target.size(), up ? 0 : 1);
        }
    }
    if (nu) {
        start_with_sums(dual, options.c * *nu * weights.total() / 2);
    }
    Machine machine =
        solve_alone(context, dual, WarmStart(options.warm_start, model, gram.size()),
                    options.tolerance, std::min(1.0, target_scale(gather(targets, dual.samples))));
    const auto [above, below] = machine.solution.offsets;
    machine.offset = nu ? (above + below) / 2 : above;
    model.as<SvmState>().epsilon = nu ? (above - below) / 2 : options.epsilon;
    return SvrModel(context.finish(std::move(model), {machine}, {dual.samples}));
}

} // namespace
} // namespace detail::svm

SvrModel Svr::fit(const Gram& gram, std::span<const double> targets,
                  std::span<const double> weights, const Control& control) const {
    detail::check_options(*this);
    return detail::svm::fit_regressor(*this, {}, gram, targets, weights, control);
}

SvrModel NuSvr::fit(const Gram& gram, std::span<const double> targets,
                    std::span<const double> weights, const Control& control) const {
    detail::check_options(*this);
    return detail::svm::fit_regressor({{}, c, 0, tolerance, max_iterations, warm_start}, nu, gram,
                                      targets, weights, control);
}

OneClassModel OneClassSvm::fit(const Gram& gram, std::span<const double> given,
                               const Control& control) const {
    using namespace detail;
    check_options(*this);
    const Weights weights(given, impl(gram));
    const svm::FitContext context(gram, tolerance, max_iterations, 1, gram.size(), control);
    ModelData model{.algorithm = &row_of(OneClassSvm()), .classes = {-1, 1}, .state = SvmState{}};

    smo::Dual dual = context.dual_on(weights.positive_rows());
    dual.target.resize(dual.samples.size());
    dual.lower.resize(dual.samples.size());
    dual.upper = gather(weights, dual.samples);
    const double total = nu * weights.total();
    svm::start_with_sums(dual, total);
    const double largest = power_of_two_near(std::ranges::max(dual.diagonal));
    svm::Machine machine =
        svm::solve_alone(context, dual, svm::WarmStart(warm_start, model, gram.size()),
                         tolerance * std::min(1.0, total) * std::min(1.0, largest), 1);
    // Samples on the boundary are within the gap of 0, on either side; this puts them all inside.
    if (machine.solution.stop_reason <= StopReason::stalled) {
        machine.offset += machine.solution.gap + 1e-12 * std::abs(machine.offset);
    }
    const std::vector<double> held = gather(weights, machine.support);
    model.as<SvmState>().false_alarm_rate = std::reduce(held.begin(), held.end()) / weights.total();
    return OneClassModel(context.finish(std::move(model), {machine}, {dual.samples}));
}

} // namespace mercer
