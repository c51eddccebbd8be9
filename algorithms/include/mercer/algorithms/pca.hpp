#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// Each component has the sign that makes its largest training score positive. Components past the
/// rank of the centred Gram matrix are 0.
class PcaModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit PcaModel(const Model& model) : Model(model, {"pca"}) {}

    /// The scores of samples, which are centred by the training mean: the same as `predict`.
    arma::Mat<double> transform(const Samples& x, const Control& control = {}) const;
    /// The training scores, eigenvector × √eigenvalue. It has no rows after a low-rank fit.
    arma::Mat<double> scores() const;

    /// Of the centred Gram matrix, falling. Divided by n, they are the components' variances.
    const std::vector<double>& eigenvalues() const;
    /// Each eigenvalue as a part of the trace; after a low-rank fit, of an estimate of the exact
    /// one.
    const std::vector<double>& explained_variance_ratios() const;
    /// ‖Kv − λv‖ for each eigenpair.
    const std::vector<double>& residuals() const;

    /// For each row of `scores`, a vector whose image is near that point of feature space; so
    /// `pre_images(transform(x))` denoises x. Exact for a linear kernel, a fixed point for RBF, and
    /// otherwise a mean of the nearest samples kept. Throws DataError unless those are vectors.
    arma::Mat<double> pre_images(const arma::Mat<double>& scores,
                                 const Control& control = {}) const;
};

/// The leading eigenpairs of the centred Gram matrix. The summary's objective is the part of the
/// trace that they leave, and its gap the largest residual relative to its eigenvalue. On an
/// indefinite Gram it gives the positive ones, and warns.
struct KernelPca {
    detail::ByName by_name = {};
    Index components = 2;    ///< At most the number of samples.
    double tolerance = 1e-6; ///< The fit ends once the summary's gap is under this.
    std::optional<Index> max_iterations = {}; ///< By default 500.

    /// Finds the components.
    PcaModel fit(const Gram& gram, const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelPca& options);
}

} // namespace mercer
