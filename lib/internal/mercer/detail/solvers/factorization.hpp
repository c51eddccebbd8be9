#pragma once

#include <mercer/detail/dense/banded_cholesky.hpp>
#include <mercer/detail/solvers/shifted_gram.hpp>

namespace mercer::detail {

class Iteration;

/// Past this condition number, a solution has lost most of its digits.
inline constexpr double worst_condition = 1e13;
inline constexpr auto conditioning_warning = "the system is singular or badly conditioned, so its "
                                             "solution is not well determined: raise lambda";

std::string jitter_warning(double jitter);

/// What a Factorization is for, which decides its method.
struct FactorPlan {
    enum class Use {
        solves,    ///< It iterates until that has cost as much as factoring would.
        trials,    ///< For `solve_trials`, whose loose solves repay iterating much sooner.
        variances, ///< It is packed wherever there is room, even in a file.
        inverse,   ///< It is dense, so that `inverse` can be taken.
        estimates, ///< It only iterates, preconditioned on `pivots`.
    };
    Use use = Use::solves;
    Index columns = 1; ///< The right-hand sides that are expected, in all.
    /// Of an iterated residual, as a part of its right-hand side.
    double tolerance = 1e-8;
    std::optional<Index> max_iterations = {};
    Indices pivots = {};
    /// The bytes that a preconditioner must leave, for the vectors of later solves.
    Index spared = 0;
    /// Memory for a dense factor, which is quicker than new memory.
    arma::mat recycled = {};
    /// Throws the caller's DataError for an indefinite Gram.
    std::function<void()> refuse_indefinite = {};
};

/// A = K + diag(d), ready to be solved with: the inside of `Factor`, and the one solver under ridge
/// regression, Gaussian processes and variances. It holds Cholesky's factor, or else iterates. On a
/// low-rank Gram the preconditioner is exact, so iterating takes a step or two.
///
/// It holds no more than the memory of the Run that made it, and each call counts that against its
/// own Run. Calls on a direct one may be concurrent.
class Factorization {
public:
    /// What a solve for that many right-hand sides holds, with the problem, besides its factors.
    static double vector_bytes(Index samples, Index columns) {
        return static_cast<double>(samples) * (128 + 128 * static_cast<double>(columns));
    }

    /// For a covariance: K is semidefinite, and each d is 0 or more, or infinite. It adds jitter
    /// where A is singular.
    Factorization(const Gram& gram, arma::vec diagonal, FactorPlan plan, const Run& run);
    /// For `ShiftedGram::penalised`. It adds no jitter, but solves a singular or indefinite system
    /// by its eigenpairs, in the sense of least squares.
    Factorization(ShiftedGram system, FactorPlan plan, const Run& run);

    /// The same for more samples, which follow these in `gram`. A direct factor shares its rows,
    /// so that each new one takes time in n².
    Factorization extended(const Gram& gram, arma::vec diagonal, const Run& run) const;

    /// Whether it holds Cholesky's factor. It then never changes again.
    bool is_direct() const { return cholesky_.has_value(); }
    double jitter() const { return jitter_; }
    /// The method so far, and any warnings.
    const Summary& summary() const { return summary_; }
    /// The memory that it holds.
    Index bytes() const { return bytes_; }
    /// The memory that a solve reads the factor into, if that is in a file.
    double workspace() const { return cholesky_ ? cholesky_->workspace() : 0; }

    struct Solution {
        arma::mat x = {};
        arma::mat product = {}; ///< K·x; empty if the run stopped.
        Summary summary = {};
    };
    /// Solves until the residual, in double, meets the tolerance, and says how that went.
    Solution solve_checked(const arma::mat& b, const Run& run);
    /// For a penalised system with the last of these falling shifts, which are above 0: a solution
    /// for each, which serves only to be scored. Throws Stopped.
    std::vector<Solution> solve_trials(std::span<const double> shifts, const arma::mat& b,
                                       const Run& run);
    /// A⁻¹·b. Throws Error if iterating falls short, and Stopped.
    arma::mat solve(const arma::mat& b, const Run& run);

    /// bᵀ·A⁻¹·b = leftᵀ·right. With Cholesky's factor both are R⁻ᵀ·b, which is half the work of a
    /// solve, and keeps the digits of a small variance.
    struct Halves {
        arma::mat left, right;
    };
    /// If this was `extended`, `earlier` may have the `right` that the first rows of b had then.
    Halves halves(arma::mat b, const Run& run, const arma::mat& earlier = {});
    /// A⁻¹·b, from the `right` of its halves.
    arma::mat complete(arma::mat right, const Run& run) const;

    struct LogDeterminant {
        double value;
        double standard_error = 0;
    };
    /// Exact if the factor fits in memory or the Gram is of low rank, and otherwise estimated.
    LogDeterminant log_determinant(const Run& run);
    arma::vec inverse_diagonal(const Run& run);
    /// For `Use::inverse`.
    arma::mat inverse(const Run& run) &&;

    /// What one run of conjugate gradients gives, on b and some random probes together.
    struct Estimate {
        arma::mat x; ///< A⁻¹·b, closely enough for a likelihood; to the tolerance if it is final.
        LogDeterminant log_determinant;
        arma::mat left, right; ///< left·rightᵀ is an unbiased estimate of A⁻¹.
        Summary summary;
    };
    /// For a Factorization that iterates. The same seed gives the same probes.
    Estimate estimate(const arma::mat& b, Index probes, std::uint64_t seed, bool is_final,
                      const Run& run) const;

private:
    enum class Storage { dense, packed, file };

    /// A copy of a direct one, for a larger system.
    Factorization(ShiftedGram system, const Factorization& direct);

    /// `run`, less the memory that is held here.
    Run rest_of(const Run& run) const { return run.with_memory(run.memory() - bytes_); }
    /// How a direct factor would be held, if there is room for it anywhere.
    std::optional<Storage> choose_storage(bool may_use_file, Index columns, const Run& run) const;
    /// Whether factoring is quicker than what iteration has cost, and will for these columns.
    bool repays_factoring(Index columns, const Run& run) const;
    /// The cost of factoring, as a number of products with that many columns.
    double factoring_cost(Index columns, const Run& run) const;

    /// These two first free what another method holds.
    void factor(Storage storage, const Run& run);
    void prepare_iteration(const Run& run);
    void release();
    /// Whether the matrix is positive definite.
    bool try_cholesky(Storage storage, const Run& run);
    void factor_with_jitter(Storage storage, const Run& run);
    void factor_or_decompose(bool is_indefinite, const Run& run);

    /// M⁻¹·r by the factor or the eigenpairs.
    arma::mat divide(arma::mat r, const Run& run) const;
    /// `solve_checked`, from a guess at the system's own unknowns.
    Solution solve_from(const arma::mat& b, arma::mat u, const Run& run);
    Solution refine(const arma::mat& b, arma::mat u, const Run& run) const;

    ShiftedGram system_;
    arma::vec diagonal_; ///< d; empty for a penalised system.
    FactorPlan plan_;
    Index memory_; ///< That it may hold.
    Index bytes_ = 0;
    Index inherited_rows_ = 0; ///< Of the factor that this one extends.
    /// Given while it iterates, if it could factor instead.
    std::optional<Storage> fallback_;
    double spent_ = 0; ///< On iterating, as a part of the cost of factoring.
    double jitter_ = 0;
    Summary summary_;

    std::optional<BandedCholesky> cholesky_;
    std::optional<Eigenpairs> spectrum_; ///< Without what is rounding error.
    std::shared_ptr<Iteration> iteration_;
};

} // namespace mercer::detail
