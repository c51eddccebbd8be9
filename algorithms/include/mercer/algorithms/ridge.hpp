#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/algorithms/uncertainty.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// `predict` gives one column per target.
class RidgeModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit RidgeModel(const Model& model) : Model(model, {"ridge"}) {}

    /// λ, the penalty that the fit had.
    double lambda() const;
    /// Whether b was fitted, or is 0.
    bool has_intercept() const;
    /// b, one per target.
    const std::vector<double>& intercepts() const { return expansion().offsets(); }

    /// The error bars of every target, in the Gaussian process whose mean is this model: its
    /// covariance is s·k and its noise s·λ/wᵢ, with the s that the target's own residuals call for.
    /// The first call factors a matrix of the training size, which the model keeps. Throws
    /// DataError if the fit was on a centred, repaired or low-rank Gram.
    Uncertainty uncertainty(const Samples& x, const Control& control = {}) const;
    /// The first column of its `variances`.
    arma::Col<double> variance(const Samples& x, const Control& control = {}) const;
    /// The same, given the Gram of the training samples of positive weight, which a model does not
    /// keep if it is precomputed. Precomputed rows need their diagonal.
    arma::Col<double> variance(const Samples& x, const Gram& training,
                               const Control& control = {}) const;
};

/// What `KernelRidge::path` found.
struct RidgePath {
    std::vector<double> lambdas; ///< Those that were tried.
    /// For each, the weighted mean square of the leave-one-out errors, over all targets.
    std::vector<double> errors;
    RidgeModel
        best; ///< The fit with the least error, where each target's counts beside its variance.
};

/// Minimises Σ wᵢ(yᵢ − f(xᵢ) − b)² + λ‖f‖² for each column of targets. The summary's gap is the
/// largest true residual, relative to the targets. On an indefinite Gram it finds the stationary
/// point and warns if a decomposition fits the memory budget, and otherwise throws DataError.
struct KernelRidge {
    detail::ByName by_name = {};
    /// With 0, a singular system gets its least-norm solution, and a warning.
    double lambda = 1;
    bool intercept = true;   ///< Whether b is fitted, or is 0.
    double tolerance = 1e-6; ///< The fit ends once the summary's gap is under this.
    std::optional<Index> max_iterations = {}; ///< By default 2,000.

    /// `targets` has one row per sample.
    RidgeModel fit(const Gram& gram, const arma::Mat<double>& targets,
                   const Control& control = {}) const {
        return fit(gram, targets, {}, control);
    }
    /// `weights` is empty or has one number, 0 or more, per sample.
    RidgeModel fit(const Gram& gram, const arma::Mat<double>& targets,
                   std::span<const double> weights, const Control& control = {}) const;

    /// Exact leave-one-out errors for each of `lambdas`, which are above 0 and replace `lambda`,
    /// from one decomposition. Throws DataError unless four copies of the matrix fit the memory
    /// budget.
    RidgePath path(const Gram& gram, const arma::Mat<double>& targets, std::vector<double> lambdas,
                   std::span<const double> weights = {}, const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelRidge& options);
}

} // namespace mercer
