#pragma once

#include <mercer/algorithms/model.hpp>

namespace mercer {

/// The measure of dependence that kernel ICA minimises.
enum class Contrast {
    kgv,  ///< −½·log det R: the kernel generalised variance.
    kcca, ///< −½·log λmin(R): the first kernel canonical correlation.
};

/// Sources have variance 1. They are ordered by how much of the data they explain, and each has the
/// sign that makes its largest mixing weight positive.
class IcaModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit IcaModel(const Model& model) : Model(model, {"ica"}) {}

    /// (x − mean)·Wᵀ, with one row per sample: the same as `predict`.
    arma::Mat<double> sources(const Samples& x, const Control& control = {}) const;
    /// W, with one row per source.
    arma::Mat<double> unmixing() const;
    /// A, with one column per source, so that x ≈ mean + A·s.
    arma::Mat<double> mixing() const;
    /// Of each feature, over the training samples.
    const std::vector<double>& mean() const;
};

/// Bach and Jordan's kernel ICA: whitens, then minimises a contrast over rotations. The summary's
/// objective is the contrast, and its gap the last step in radians. It takes time linear in the
/// number of samples, and about cubic in that of sources.
struct KernelIca {
    detail::ByName by_name = {};
    /// By default, the rank of the data. At most 64.
    std::optional<Index> components = {};
    Contrast contrast = Contrast::kgv; ///< What is minimised.
    /// A positive semidefinite kernel on single numbers. By default RBF, with σ = 1 under 1,000
    /// samples and 0.5 from there on.
    std::optional<Kernel> kernel = {};
    /// By default 0.02 under 1,000 samples, and 0.002 from there on.
    std::optional<double> kappa = {};
    Index restarts = 3;      ///< How many starts to try. The best is kept.
    double tolerance = 1e-3; ///< The fit ends once the summary's gap is under this.
    std::optional<Index> max_iterations = {}; ///< For each restart; by default 200.

    /// Throws DataError unless the samples are vectors that span that many components.
    IcaModel fit(const Samples& x, const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelIca& options);
}

} // namespace mercer
