#pragma once

#include "solvers/factor/woodbury.hpp"

#include <mercer/detail/gram/coarse_gram.hpp>
#include <mercer/detail/solvers/factorization.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>
#include <mercer/detail/solvers/refinement.hpp>

namespace mercer::detail {

/// A residual this much smaller than a fit's own errors moves its score only in the fourth digit.
inline constexpr double trial_closeness = 1e-3;

/// What conjugate gradients need of a ShiftedGram with equal shifts: its quickest products, and a
/// preconditioner.
class Iteration {
public:
    /// Without `may_store_coarsely`, it does not spend time on a 16-bit copy of the Gram.
    Iteration(const ShiftedGram& system, const FactorPlan& plan, bool may_store_coarsely,
              const Run& run);

    /// For the same system with other shifts, which are no smaller than the first.
    void move_shift(const ShiftedGram& system, const Run& run);

    /// The Gram, stored if that is quicker.
    const GramNode& gram() const { return impl(products_.gram); }
    const Woodbury& preconditioner() const { return *preconditioner_; }
    /// The norm of the rough products' errors, over the shift; nothing if there are none.
    std::optional<double> roughness() const { return roughness_; }
    /// K·v
    arma::mat rough_product(const arma::mat& v, const Run& run) const;
    /// For the summary.
    std::string method() const;

private:
    /// Chooses the quickest products that are not too rough. `spared` bytes must be left.
    void plan_rough_products(const ShiftedGram& system, bool may_store, Index spared,
                             const Run& run);
    /// Sets the roughness from the noise, and returns whether rough products serve.
    bool weigh_noise(const ShiftedGram& system);
    /// From F, where K ≈ F·Fᵀ, and the weighted trace that it leaves out.
    void precondition(const ShiftedGram& system, arma::mat factor, double unexplained,
                      const Run& run);

    ProductPlan products_;
    std::optional<CoarseGram> coarse_;
    double noise_ = arma::datum::inf; ///< The norm of the rough products' errors.
    std::optional<double> roughness_;
    double mean_unexplained_ = 0;            ///< Of the diagonal, by the preconditioner's factor.
    std::optional<PivotedCholesky> pivoted_; ///< The preconditioner's F is in its memory.
    Reservation reserved_;
    std::optional<Woodbury> preconditioner_;
};

} // namespace mercer::detail
