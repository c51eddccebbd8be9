// Ridge regression on explicit features: conjugate gradients on the normal equations,
// preconditioned by those of a sketch of the rows. Its memory does not depend on their number.
#include "ridge/low_rank.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/solvers/factorization.hpp>
#include <mercer/detail/solvers/refinement.hpp>

namespace mercer::detail::ridge {
namespace {

/// How far the residual may fall on float tiles before it is computed again in double.
constexpr double float_reach = 1e-3;

/// The normal equations' matrix, estimated from a sketch that costs a few sweeps. With m rows in
/// it, an iteration multiplies the error by about √(rank / m).
arma::mat estimated_moment(const Features& features, const Weights& weights, const Run& run) {
    const auto rank = static_cast<double>(features.rank() + 1);
    const auto total = static_cast<double>(features.peers().share(features.size()).total);
    const double wanted =
        std::clamp(16 * total * features.cycles() / (rank * rank), 16 * rank, 64 * rank);
    const auto weight = [&](Index i) { return weights[i]; };
    const double share = static_cast<double>(features.size()) / total;
    return total <= 2 * wanted ? features.second_moment(weight, run)
                               : features.sketched_moment(
                                     weight, static_cast<Index>(std::ceil(wanted * share)), run);
}

} // namespace

std::pair<Expansion, Summary> solve_on_features(const Gram& gram, const arma::mat& targets,
                                                const Weights& weights, const KernelRidge& options,
                                                const Control& control) {
    const Features& given = *impl(gram).features();
    // The blocks of the sketch, and the iteration's vectors.
    const auto small = static_cast<double>((given.rank() + 1) * (2048 + 128 * columns_of(targets)));
    const Run run = Run(control).claim(
        {.held = small + static_cast<double>(given.factor_bytes()),
         .per_thread =
             static_cast<double>(given.sweep_bytes() + 8 * given.rank() * columns_of(targets)),
         .later = feature_solver_bytes(given, 1) - static_cast<double>(given.factor_bytes())},
        "this ridge regression");
    const ProductPlan plan = plan_products(gram, run, feature_solver_bytes(given, 1));
    const Features& features = *impl(plan.gram).features();
    const Index rank = features.rank();
    const Index columns = columns_of(targets);

    // The last unknown is the intercept. Without one, it is held at 0.
    arma::vec penalty(rank + 1, arma::fill::value(options.lambda));
    penalty.back() = 0;
    arma::vec mask(rank + 1, arma::fill::ones);
    mask.back() = options.intercept ? 1 : 0;
    // The features' errors are squared in the normal equations.
    const Features rough =
        features.rough(weights.total(), most_roughness * most_roughness * options.lambda, run);
    const bool is_rough =
        features.peers().sum(rough.precision() == Precision::f32 ? 0.0 : 1.0) == 0;
    arma::mat moment = estimated_moment(is_rough ? rough : features, weights, run);
    moment.row(rank) *= mask.back();
    moment.col(rank) *= mask.back();
    moment.diag() += penalty + 1e-14 * moment.diag() + (moment.diag() + penalty == 0);
    const Cholesky cholesky = Cholesky::of_nearly_definite(std::move(moment), run);
    double objective = 0; // at the last point whose residual was computed
    const double mean_weight =
        weights.total() / static_cast<double>(features.peers().share(features.size()).total);
    // Φᵀ·W·(part·y − Φx) − λx
    const auto descent = [&](const Features& on, const arma::mat& x, double part) -> arma::mat {
        const auto visit = [&](Index i, const double* values, double* amounts, double* squares) {
            for (Index o = 0; o < columns; ++o) {
                const double error = part * targets.at(i, o) - values[o];
                amounts[o] = weights[i] / mean_weight * error;
                *squares += weights[i] * error * error;
            }
        };
        const auto [sums, tallies] = on.sweep(x, columns, 1, visit, run);
        if (part != 0) {
            objective = features.peers().sum(arma::accu(tallies)) +
                        arma::accu(x % (x.each_col() % penalty));
        }
        return (mean_weight * sums - x.each_col() % penalty).eval().each_col() % mask;
    };
    const auto products_on = [&](const Features& on) {
        return [&](const arma::mat& x) -> arma::mat {
            // Whatever the targets' units, the numbers stay within float's range.
            const arma::rowvec sizes = arma::max(arma::abs(x)) + 1e-300;
            return descent(on, x.each_row() / sizes, 0).each_row() % -sizes;
        };
    };
    const LinearSystem equations{
        products_on(features),
        [&](const arma::mat& r) { return features.peers().from_first(cholesky.solve(r)); },
        [&](const arma::mat& a, const arma::mat& b) -> arma::rowvec {
            return features.peers().from_first(arma::mat(arma::sum(a % b)));
        }};

    arma::mat x(rank + 1, columns, arma::fill::zeros);
    for (Index o = 0; options.intercept && o < columns; ++o) {
        for (Index i = 0; i < features.size(); ++i) {
            x(rank, o) += weights[i] * targets.at(i, o);
        }
    }
    x.row(rank) = features.peers().sum(arma::mat(x.row(rank))) / weights.total();

    // Residuals are measured by r·P⁻¹r, which is about the squared error in the fitted values.
    const auto size_of = [&](const arma::mat& r) {
        return equations.dot(r, equations.precondition(r));
    };
    const arma::mat residual = descent(features, x, 1);
    const arma::rowvec first =
        size_of(residual) + 1e-16 * weights.total() * arma::square(x.row(rank)) + 1e-300;
    RefinedSystem system{
        .exact = equations,
        .residual = [&](const arma::mat& point) { return descent(features, point, 1); },
        .gap =
            [&](const arma::mat& r, const std::optional<arma::rowvec>& size) {
                return std::sqrt(arma::max(arma::abs(size ? *size : size_of(r)) / first));
            },
        .rough_reach = float_reach};
    if (is_rough) {
        system.rough_apply = products_on(rough);
    }
    Summary summary =
        solve_refined(system, residual, x, options.tolerance, options.max_iterations, run);
    summary.objective = objective;
    summary.method =
        fmt::format("preconditioned conjugate gradients on the normal equations{}; {}",
                    is_rough ? ", on float tiles, checked in double" : "", plan.method);
    if (cholesky.least_condition() > worst_condition && options.lambda == 0) {
        summary.warnings.emplace_back(conditioning_warning);
    }
    return {features.expand(x), summary};
}

} // namespace mercer::detail::ridge
