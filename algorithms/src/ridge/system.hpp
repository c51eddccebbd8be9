#pragma once

#include "supervision.hpp"
#include <mercer/detail/solvers/conjugate_gradients.hpp>

#include <mercer/algorithms/ridge.hpp>
#include <mercer/detail/gram/coarse_gram.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer::detail::ridge {

inline constexpr Index default_iterations = 2000;
/// Past this condition number, a solution has lost most of its digits.
inline constexpr double worst_condition = 1e13;
inline constexpr auto conditioning_warning = "the system is singular or badly conditioned, so its "
                                             "solution is not well determined: raise lambda";

/// The dual problem in symmetric form: (A + λI)·u = P·S·y with A = P·S·K·S·P, and α = S·u. S holds
/// the roots of the weights; with an intercept, P takes out the direction of S·1.
class WeightedCentring {
public:
    /// Every weight is above 0.
    WeightedCentring(const arma::vec& weights, bool intercept);

    /// P·S·v
    arma::mat scale_and_centre(arma::mat v) const { return project(v.each_col() % roots_); }
    /// S·P·u
    arma::mat centre_and_scale(const arma::mat& u) const { return project(u).each_col() % roots_; }
    arma::mat project(arma::mat v) const;
    /// A, with the direction that P takes out given an ordinary eigenvalue.
    arma::mat matrix(const GramNode& gram, const Run& run) const;
    /// w/Σw with an intercept, and zeros without.
    arma::vec shares() const { return arma::square(direction_); }
    const arma::vec& roots() const { return roots_; }

private:
    arma::vec roots_;
    arma::vec direction_;
};

/// Solves (A + λI)·u = t: directly where that is quicker, and otherwise by conjugate gradients.
class System {
public:
    /// What a solve for that many right-hand sides holds, with the problem, besides its factors.
    static double vector_bytes(Index samples, Index columns) {
        return static_cast<double>(samples) * (128 + 128 * static_cast<double>(columns));
    }

    /// `columns` is the number of right-hand sides to come, in all.
    System(const Gram& gram, const WeightedCentring& centring, const KernelRidge& options,
           Index columns, const Run& run);

    struct Solution {
        arma::mat u;
        arma::mat fitted; ///< K·α
        Summary summary;
    };
    Solution solve(const arma::mat& t);

private:
    void factor(bool is_indefinite);
    void prepare_iteration();
    /// Chooses the quickest products whose noise is well under λ. `spared` bytes must be left.
    void plan_rough_products(Index spared);
    /// Iterates from `solution` until it is done, or until factoring would be quicker: then it
    /// returns false.
    bool refine(const arma::mat& t, Solution& solution) const;
    arma::mat precondition(const arma::mat& r) const;
    /// Updates `fitted`, and returns the true residual.
    arma::mat residual(const arma::mat& t, Solution& solution) const;

    Gram gram_;
    const WeightedCentring& centring_;
    KernelRidge options_;
    Index columns_;
    Run run_;
    ProductPlan plan_;
    /// The products that cost as much as a factorization, if one can still be tried.
    std::optional<double> factoring_cost_;
    Reservation for_factor_;
    Summary summary_;
    std::optional<Cholesky> cholesky_;   ///< Of the whole system, or of the preconditioner's core.
    std::optional<Eigenpairs> spectrum_; ///< Of the whole system, without what is rounding error.
    std::optional<PivotedCholesky> low_rank_;
    double shift_ = 0;
    std::optional<CoarseGram> coarse_;
    /// The noise of products on it, or else on float tiles, over λ; nothing if they are in double.
    std::optional<double> roughness_;
};

/// The fit on a low-rank Gram. `targets` has one row for each of this process's samples.
std::pair<Expansion, Summary> solve_on_features(const Gram& gram, const arma::mat& targets,
                                                const Weights& weights, const KernelRidge& options,
                                                const Control& control);

} // namespace mercer::detail::ridge
