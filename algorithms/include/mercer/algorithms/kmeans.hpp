#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/gram.hpp>

namespace mercer {

/// Its function for each cluster is φ(x)·μ − ½‖μ‖², which is highest for the nearest mean μ.
class KMeansModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit KMeansModel(const Model& model) : Model(model, {"kmeans"}) {}

    /// The nearest cluster, numbered from 0.
    std::vector<Label> predict(const Samples& x, const Control& control = {}) const {
        return predict_labels(x, control);
    }
    /// That of each training sample. Empty after a low-rank fit.
    const std::vector<Label>& labels() const;
    /// How many training samples each cluster has. Empty for a low-rank model that does not record
    /// it.
    std::vector<Index> sizes() const;

    /// ‖φ(x) − μ‖, with a row for each sample and a column for each cluster. Throws DataError if
    /// the Gram was centred or repaired, or for precomputed rows that lack their diagonal.
    arma::Mat<double> distances(const Samples& x, const Control& control = {}) const;

    /// The objective after each iteration of the best restart. It never rises.
    const std::vector<double>& objectives() const;
};

/// Minimises Σ wᵢ‖φ(xᵢ) − μ‖² by Lloyd's algorithm from k-means++ starts. A cluster that empties
/// takes the farthest sample. With fewer distinct samples than clusters, the model has fewer
/// clusters, and a warning. The summary's gap is the last relative fall in the objective. An
/// indefinite Gram has no distances, and is a DataError.
struct KernelKMeans {
    detail::ByName by_name = {};
    Index clusters = 8;      ///< How many to find.
    Index restarts = 10;     ///< How many starts to try. The best is kept.
    double tolerance = 1e-5; ///< The fit ends once the summary's gap is under this.
    std::optional<Index> max_iterations = {}; ///< For each restart; by default 300.

    /// Fits the model, with no weights.
    KMeansModel fit(const Gram& gram, const Control& control = {}) const {
        return fit(gram, {}, control);
    }
    /// `weights` is empty or has one number, 0 or more, per sample.
    KMeansModel fit(const Gram& gram, std::span<const double> weights,
                    const Control& control = {}) const;
};

namespace detail {
const Algorithm& row_of(const KernelKMeans& options);
}

} // namespace mercer
