#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// Its functions extend the eigenvectors to any sample. That point, scaled to length 1, belongs to
/// the cluster with the nearest centre.
class KernelSpectralModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit KernelSpectralModel(const Model& model) : Model(model, {"spectral"}) {}

    /// The cluster, numbered from 0.
    std::vector<Label> predict(const Samples& x, const Control& control = {}) const {
        return predict_labels(x, control);
    }

    /// That of each training sample.
    const std::vector<Label>& labels() const;

    /// Those of the normalised affinities, falling. Each cluster that stands apart has one near 1.
    const std::vector<double>& eigenvalues() const;
};

/// Ng, Jordan and Weiss's method: k-means on the rows, scaled to length 1, of the leading
/// eigenvectors of D^−½·A·D^−½. A is the Gram matrix without its diagonal, and D has its rows'
/// sums. The summary's gap is the eigenvectors' largest relative residual. A kernel with negative
/// values is a DataError.
struct KernelSpectralClustering {
    detail::ByName by_name = {};
    Index clusters = 8;      ///< How many to find.
    Index restarts = 10;     ///< Of k-means.
    double tolerance = 1e-5; ///< The fit ends once the summary's gap is under this.
    std::optional<Index> max_iterations = {}; ///< For the eigenvectors; by default 1,000.

    /// Finds the clusters. A width that the Gram's kernel left at its default is replaced by one
    /// that spans the gaps between neighbours. That takes up to four fits.
    KernelSpectralModel fit(const Gram& gram, const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelSpectralClustering& options);
}

} // namespace mercer
