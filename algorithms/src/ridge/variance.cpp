#include "algorithms.hpp"
#include "ridge/state.hpp"

#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail::ridge {
namespace {

Observations observations_of(const ModelData& model, std::optional<Gram> training) {
    const auto& state = model.as<RidgeState>();
    if (state.weights.empty()) {
        fail("the model was fitted on a centred, repaired or low-rank Gram, so it has no variance");
    }
    return {model.functions(), state.lambda / arma::vec(state.weights), state.has_intercept,
            *state.cache, std::move(training)};
}

} // namespace
} // namespace detail::ridge

arma::vec RidgeModel::variance(const Samples& x, const Control& control) const {
    return posterior_variances(detail::ridge::observations_of(detail::impl(*this), {}), x, control);
}

arma::vec RidgeModel::variance(const Samples& x, const Gram& training,
                               const Control& control) const {
    return posterior_variances(detail::ridge::observations_of(detail::impl(*this), training), x,
                               control);
}

} // namespace mercer
