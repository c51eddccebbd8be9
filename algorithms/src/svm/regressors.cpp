// SVR and ν-SVR.
#include "baseline.hpp"
#include "svm/machine.hpp"

#include <mercer/algorithms/svr.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail::svm {
namespace {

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
    qp::Dual dual = context.dual_on(weights.positive_rows());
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
    WarmStart(options.warm_start, model, gram.size()).apply(dual, 0);
    const double unit = std::min(1.0, target_scale(gather(targets, dual.samples)));
    Machine machine(dual, context.solve_alone(dual, options.tolerance, unit));
    const auto [above, below] = machine.solution.offsets;
    machine.offset = nu ? (above + below) / 2 : above;
    model.as<SvmState>().epsilon = nu ? (above - below) / 2 : options.epsilon;
    return SvrModel(beside_baseline(context.finish(std::move(model), {machine}, {dual.samples}),
                                    gram, arma::mat(targets.data(), targets.size(), 1), weights,
                                    control));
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

} // namespace mercer
