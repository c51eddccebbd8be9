#pragma once

#include <mercer/gram.hpp>
#include <mercer/summary.hpp>

#include <armadillo>

/// The problems on a Gram from which dual-form algorithms are made, Mercer's own among them. Each
/// call keeps to the Control's memory, and throws DataError if the Gram is found to be indefinite.
namespace mercer {

namespace detail {
struct FactorData;
}

/// An argument that is one number for all the samples, or a number for each.
class PerSample final {
public:
    /// The same for all.
    PerSample(double value) : impl_{arma::vec{value}, true} {}
    /// One for each.
    PerSample(std::initializer_list<double> values) : impl_{arma::vec(values), false} {}
    /// Likewise.
    PerSample(const std::vector<double>& values) : impl_{arma::vec(values), false} {}
    /// Likewise, from a vector or any Armadillo expression.
    template <typename Expression>
    PerSample(const arma::Base<double, Expression>& values)
        : impl_{arma::vectorise(values.get_ref()), false} {}

private:
    friend detail::Access;
    struct Numbers {
        arma::vec values;
        bool is_common;
    };
    Numbers impl_;
};

/// Minimise ½βᵀKβ + linearᵀβ, subject to lower ≤ β ≤ upper, and to Σβ = sum if that is given.
struct QpOptions {
    detail::ByName by_name = {};
    PerSample linear = 0.0; ///< Finite.
    /// May be −∞.
    PerSample lower = -std::numeric_limits<double>::infinity();
    /// May be ∞.
    PerSample upper = std::numeric_limits<double>::infinity();
    std::optional<double> sum = {}; ///< With one, the model has an offset.
    /// A former solution, say. It is moved to a feasible point nearby.
    arma::vec start = {};
    /// The largest violation of the optimality conditions, as a part of the spread of `linear`; or,
    /// if that is constant, of the box's width times K's diagonal.
    double tolerance = 1e-3;
    std::optional<Index> max_iterations = {}; ///< The most SMO steps; Newton steps at low rank.
};

/// What `solve_qp` found.
struct QpSolution {
    arma::vec beta; ///< Feasible, even if the solver was stopped.
    /// The b with Kβ + b = −linear wherever β is inside its bounds; 0 without a `sum`.
    double offset = 0;
    Summary summary; ///< Its gap is in the units of `linear`.
};

/// By the SMO of the support vector machines. Throws DataError if no β is feasible, or if the
/// objective has no minimum.
QpSolution solve_qp(const Gram& gram, const QpOptions& options, const Control& control = {});

/// For `factorize`.
struct FactorOptions {
    detail::ByName by_name = {};
    /// For a solve by iteration: the residual's length, as a part of the right-hand side's.
    double tolerance = 1e-8;
};

/// A = K + diag(d), ready to be solved with. It iterates while that is quicker, and otherwise holds
/// Cholesky's factor, dense or packed, within the memory that `factorize` was given. On a low-rank
/// Gram, its time is linear in the samples. Cheap to copy, and safe to share between threads.
class Factor final {
public:
    /// The number of samples.
    Index size() const;
    /// A⁻¹·b, where `b` has `size()` rows. Throws DataError if iterating cannot find it.
    arma::mat solve(const arma::mat& b, const Control& control = {}) const;
    /// log det A. If half of A does not fit the memory, it is estimated from random probes.
    double log_determinant(const Control& control = {}) const;
    /// The standard error of that estimate, or 0 if the value is exact.
    double log_determinant_error(const Control& control = {}) const;
    /// The diagonal of A⁻¹, as leave-one-out errors need. It may take a temporary file.
    arma::vec inverse_diagonal(const Control& control = {}) const;

    /// The Factor of more samples, where this one's come first in `gram` and in `diagonal`. If this
    /// one holds Cholesky's factor, each new sample takes time in n².
    Factor extended(const Gram& gram, const PerSample& diagonal, const Control& control = {}) const;

    /// What was added to every d because A is singular to working precision; usually 0.
    double jitter() const;
    /// The method in use, and a warning of any jitter.
    Summary summary() const;

private:
    friend detail::Access;
    explicit Factor(std::shared_ptr<detail::FactorData> impl) : impl_(std::move(impl)) {}

    std::shared_ptr<detail::FactorData> impl_;
};

/// Each d is 0 or more. One that is infinite leaves its sample out of A, and gives it 0 in every
/// result; so d may be the 1/W of Laplace's approximation.
Factor factorize(const Gram& gram, const PerSample& diagonal, const FactorOptions& options,
                 const Control& control = {});
/// The same, with the default options.
Factor factorize(const Gram& gram, const PerSample& diagonal, const Control& control = {});

/// For `eigenpairs`.
struct EigenOptions {
    detail::ByName by_name = {};
    /// A pair is done when ‖Kv − λv‖ is under this part of λ, or is down to rounding error.
    double tolerance = 1e-6;
    Index max_iterations = 500; ///< Each takes one product with a block of vectors.
};

/// What `eigenpairs` found.
struct Eigensystem {
    arma::vec values; ///< Falling. Those that are only rounding error are 0.
    /// Orthonormal columns. In each, the first of the largest entries is positive.
    arma::mat vectors;
    Summary summary; ///< Its gap is the largest relative residual.
};

/// The `count` largest eigenvalues of K and their vectors, by the solver of kernel PCA.
Eigensystem eigenpairs(const Gram& gram, Index count, const EigenOptions& options,
                       const Control& control = {});
/// The same, with the default options.
Eigensystem eigenpairs(const Gram& gram, Index count, const Control& control = {});

/// Give `rank`, `error` or both.
struct PivotedCholeskyOptions {
    detail::ByName by_name = {};
    std::optional<Index> rank = {};   ///< The most columns. There are fewer if K's rank is less.
    std::optional<double> error = {}; ///< Take only as many columns as bring the error under this.
};

/// K ≈ F·Fᵀ.
struct LowRankFactor {
    arma::mat factor;          ///< F, with a row for each sample.
    std::vector<Index> pivots; ///< A sample for each column, at whose row F·Fᵀ is exact.
    double error = 0;          ///< trace(K − F·Fᵀ)/trace(K)
};

/// By randomly pivoted Cholesky factorization, which computes only the pivots' columns of K. The
/// factor counts twice against the memory budget, since it is cut to size.
LowRankFactor pivoted_cholesky(const Gram& gram, const PivotedCholeskyOptions& options,
                               const Control& control = {});

} // namespace mercer
