#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// Pairs of functions, one on each view. `expansion` and `predict` are those of the first view.
/// Components past the rank of either view are 0.
class CcaModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit CcaModel(const Model& model) : Model(model, {"cca"}) {}

    /// The scores of samples of one view, with one column per component.
    arma::Mat<double> transform_first(const Samples& x, const Control& control = {}) const;
    /// The same for samples of the second view.
    arma::Mat<double> transform_second(const Samples& y, const Control& control = {}) const;
    /// The functions on the second view.
    const Expansion& second_expansion() const;

    /// The maxima reached in training, falling. They approach 1 as κ shrinks, on any data.
    const std::vector<double>& correlations() const;
    /// The plain correlations, on a random part of the training pairs, of a fit to the others.
    /// Empty if that part would have under three pairs.
    const std::vector<double>& held_out_correlations() const;
    /// The plain correlation of each component's scores on new pairs.
    std::vector<double> correlations(const Samples& x, const Samples& y,
                                     const Control& control = {}) const;
};

/// Maximises cov(f, g) / √((var f + κ‖f‖²)(var g + κ‖g‖²)), with variances over n, for one
/// component after another. Past 2,000 samples it works on pivoted Cholesky factors; the summary's
/// gap is the variance that they leave out, as a part of κ, and its objective is minus the sum of
/// the correlations. An indefinite Gram is a DataError.
struct KernelCca {
    detail::ByName by_name = {};
    Index components = 2; ///< How many pairs of functions to find.
    double kappa = 1e-3;  ///< κ, the penalty on the functions' norms.
    /// The part of the pairs to hold out for `held_out_correlations`. The model uses all.
    double held_out = 0.2;
    double tolerance = 1e-2; ///< The fit ends once the summary's gap is under this.

    /// Row i of each Gram describes the same thing.
    CcaModel fit(const Gram& first, const Gram& second, const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelCca& options);
}

} // namespace mercer
