#pragma once

#include "posterior/posterior.hpp"

#include <vector>

namespace mercer::detail {

struct RidgeState {
    double lambda = 0;
    bool has_intercept = false;
    /// The basis's weights, for variances. Empty unless the basis is the training set.
    std::vector<double> weights = {};
    /// For each target, the multiple of the kernel and of λ that suits its residuals. A model that
    /// has none has the kernel's own variances, and no noise.
    std::vector<double> amplitudes = {};
    std::shared_ptr<PosteriorCache> cache = std::make_shared<PosteriorCache>();

    static void fields(auto& self, auto& field) {
        field("lambda", self.lambda);
        field("intercept", self.has_intercept);
        field.unless_empty("weights", self.weights);
        field.unless_empty("amplitudes", self.amplitudes);
    }
};

struct ModelData;

namespace ridge {
/// Throws DataError if the model has no variance.
Observations observations_of(const ModelData& model, std::optional<Gram> training);
} // namespace ridge

} // namespace mercer::detail
