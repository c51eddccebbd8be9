#pragma once

#include <mercer/algorithms/uncertainty.hpp>
#include <mercer/detail/onnx/tensor.hpp>
#include <mercer/detail/solvers/factorization.hpp>

#include <mutex>

/// The uncertainty of f + b after noisy observations, where f is a Gaussian process and b, if
/// there is one, has a flat prior. Ridge regression and GaussianProcess share it.
namespace mercer::detail {

/// What the observations take from the prior covariance of some samples: leftᵀ·right.
using Explained = Factorization::Halves;

class Posterior;

/// A posterior on more observations y, with what a model needs of A = K + diag(noises).
struct ExtendedSolution {
    std::shared_ptr<Posterior> posterior;
    arma::mat solved; ///< A⁻¹·(y, 1)
    Factorization::LogDeterminant log_determinant;
};

class Posterior {
public:
    virtual ~Posterior() = default;
    /// `k` has a column of kernel values against the basis for each sample.
    virtual Explained explain(arma::mat k, const Run& run) = 0;
    /// Half the gradient in k of each sample's explained variance, from the `right` of `explain`.
    virtual arma::mat weights_in(const arma::mat& right, const Run& run) const = 0;
    /// The reciprocal of each observation's variance, given all the others.
    virtual arma::vec observation_precisions(const Run& run) = 0;
    /// The samples of `gram` start with this one's, and `y` with any that this was extended by.
    virtual ExtendedSolution extended(const Gram& gram, const arma::vec& noises, const arma::mat& y,
                                      const Run& run) const = 0;
    /// Whether a model should keep it. Its calls may then be concurrent.
    virtual bool is_worth_keeping() const { return true; }
    /// The memory that it holds, and counts against the Run of each call.
    virtual Index bytes() const { return 0; }
    /// The memory that `explain` takes: in all, and for each sample.
    virtual double workspace() const { return 0; }
    virtual double sample_bytes(Index basis) const { return 32.0 * static_cast<double>(basis + 2); }
};

/// A model's factored Posterior, made by the first call that needs it. Copies of a model share it.
struct PosteriorCache {
    std::mutex guard;
    std::shared_ptr<Posterior> posterior;
    std::weak_ptr<const GramNode> training; ///< The Gram that the caller gave for it, if any.
};

/// What a model was fitted to.
struct Observations {
    const ExpansionData& functions; ///< Its basis is the training samples, or the landmarks.
    arma::vec noises;               ///< The variance of each observation.
    bool has_intercept;
    PosteriorCache& cache;
    std::optional<Gram> training = {}; ///< Needed if the basis is precomputed.
    /// Given at low rank, where it replaces the noises.
    std::function<std::shared_ptr<Posterior>(const Run&)> low_rank = {};
};

arma::vec posterior_variances(const Observations& seen, const Samples& x, const Control& control);
/// The same, as one column, in an exported model. `kernel_values` are of `x` against the basis.
onnx::Tensor posterior_variances_in_onnx(const Observations& seen, const onnx::Rows& x,
                                         const onnx::Tensor& kernel_values, const Control& control);
arma::mat posterior_variance_gradients(const Observations& seen, const Samples& x,
                                       const Control& control);
arma::mat posterior_covariance(const Observations& seen, const Samples& x, const Control& control);
/// For targets whose variances, and noise, are these times their own `factors`.
Uncertainty scaled_uncertainty(const arma::vec& variances, double noise,
                               const arma::rowvec& factors);
arma::vec observation_precisions(const Observations& seen, const Control& control);
/// `Posterior::extended`, which also leaves the new posterior in `cache` if that is worth keeping.
ExtendedSolution extend_posterior(const Observations& seen, const Gram& gram,
                                  const arma::vec& noises, const arma::mat& y,
                                  PosteriorCache& cache, const Control& control);

/// `queries` is how many samples it will be asked about.
std::shared_ptr<Posterior> exact_posterior(const Gram& gram, const Observations& seen,
                                           Index queries, const Run& run);
/// For features φ = L⁻¹·k on landmarks, where (weights, b) has the inverse of `precision` as its
/// covariance. What the features miss keeps its prior.
std::shared_ptr<Posterior> landmark_posterior(arma::mat lower, arma::mat precision,
                                              bool has_intercept, const Run& run);

} // namespace mercer::detail
