#include "solvers/factor/iteration.hpp"

#include <fmt/format.h>

namespace mercer::detail {

Iteration::Iteration(const ShiftedGram& system, const FactorPlan& plan, bool may_store_coarsely,
                     const Run& run)
    : products_{system.gram, "Gram streamed"} {
    const Index n = system.size();
    if (const Features* features = gram().features()) {
        reserved_ = run.reserve(feature_solver_bytes(*features, 1), "a factor on landmarks");
        products_ = plan_products(system.gram, run, feature_solver_bytes(*features, 1));
        preconditioner_.emplace(*gram().features(), system, run);
        return;
    }
    const arma::vec weights = arma::square(system.roots);
    if (plan.use == FactorPlan::Use::estimates) {
        const Index rank = std::ssize(plan.pivots);
        reserved_ = run.reserve(static_cast<double>(8 * rank * (n + 2 * rank)), "a preconditioner");
        const auto lower = factor_pivots(gram(), plan.pivots, run);
        if (!lower) {
            plan.refuse_indefinite();
        }
        arma::mat factor = block(gram(), sequence(n), plan.pivots, run);
        divide_by_transposed(factor, lower->first, run);
        arma::vec left(diagonal(gram(), run));
        factor.each_col([&](const arma::vec& column) { left -= arma::square(column); });
        precondition(system, std::move(factor), std::max(arma::dot(weights, left), 0.0), run);
        plan_rough_products(system, false, 0, run);
        return;
    }
    const Index for_products = product_bytes(n, std::min<Index>(plan.columns, 64), run);
    products_ = plan_products(system.gram, run, static_cast<double>(for_products));
    plan_rough_products(system, may_store_coarsely, for_products, run);
    const Index room = std::max(run.memory() - for_products, run.memory() / 2);
    // Trials share the factor, but each takes few steps, so they need not explain as much.
    const bool is_for_trials = plan.use == FactorPlan::Use::trials;
    // Stored entries make products cheap, so more rank would then buy little.
    const Index rank = coarse_
                           ? affordable_rank(coarse_->node(), 5, room / 2, 2, run)
                           : affordable_rank(gram(), is_for_trials ? 5 : 3, room * 7 / 8, 2, run);
    const double enough = (is_for_trials ? 50 : 5) * system.shifts[0];
    pivoted_.emplace(gram(), rank, enough, run, weights);
    reserved_ = run.reserve(16 * std::pow(pivoted_->rank(), 2), "a preconditioner");
    precondition(system, pivoted_->factor(), pivoted_->unexplained(), run);
}

void Iteration::plan_rough_products(const ShiftedGram& system, bool may_store, Index spared,
                                    const Run& run) {
    const auto accept = [&](double noise) {
        noise_ = noise;
        return weigh_noise(system);
    };
    // A costly kernel is better stored than preconditioned, so long as some rank is left.
    const Index n = system.size();
    const Index for_factor = 8 * n * std::min<Index>(n / 50, 500);
    const bool is_worth_it =
        may_store && gram().is_valid() && entry_cycles(gram(), run) > 20 &&
        CoarseGram::bytes(n) <= static_cast<double>(run.memory() - spared - for_factor);
    if (is_worth_it && accept(CoarseGram::noise(gram(), run))) {
        coarse_.emplace(products_.gram, run);
    } else {
        accept(float_noise(gram().uncentred(), run));
    }
}

bool Iteration::weigh_noise(const ShiftedGram& system) {
    const double part = noise_ * std::pow(system.roots.max(), 2) / system.shifts[0];
    roughness_ = part < most_roughness ? std::optional(part) : std::nullopt;
    return roughness_.has_value();
}

void Iteration::move_shift(const ShiftedGram& system, const Run& run) {
    weigh_noise(system);
    preconditioner_->move_shift(system.shifts[0] + mean_unexplained_, run);
}

void Iteration::precondition(const ShiftedGram& system, arma::mat factor, double unexplained,
                             const Run& run) {
    run.parallel(columns_of(factor), 8 * static_cast<double>(factor.n_rows),
                 [&](Index j) { factor.col(j) = system.right_side(factor.unsafe_col(j)); });
    // The mean of what the factor leaves out stands in for it.
    mean_unexplained_ = unexplained / static_cast<double>(system.size());
    preconditioner_.emplace(std::move(factor), system.shifts[0] + mean_unexplained_, run);
}

arma::mat Iteration::rough_product(const arma::mat& v, const Run& run) const {
    return coarse_ ? coarse_->multiply(v, run) : gram().multiply(v, Precision::f32, run);
}

std::string Iteration::method() const {
    if (gram().features() != nullptr) {
        return "Woodbury's identity; " + products_.method;
    }
    return fmt::format("conjugate gradients, preconditioned at rank {}{}; {}",
                       preconditioner_->rank(),
                       coarse_      ? " on 16-bit entries, checked in double"
                       : roughness_ ? " on float tiles, checked in double"
                                    : "",
                       coarse_ ? "Gram stored" : products_.method);
}

} // namespace mercer::detail
