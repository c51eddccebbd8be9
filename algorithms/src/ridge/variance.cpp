#include "algorithms.hpp"
#include "ridge/state.hpp"

#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail::ridge {

Observations observations_of(const ModelData& model, std::optional<Gram> training) {
    const auto& state = model.as<RidgeState>();
    if (state.weights.empty()) {
        fail("the model was fitted on a centred, repaired or low-rank Gram, so it has no variance; "
             "a linear kernel on features of very different sizes needs scaling for one");
    }
    return {model.functions(), state.lambda / arma::vec(state.weights), state.has_intercept,
            *state.cache, std::move(training)};
}

namespace {

Uncertainty uncertainty_of(const ModelData& model, const Samples& x, std::optional<Gram> training,
                           const Control& control) {
    const auto& state = model.as<RidgeState>();
    const arma::vec variances =
        posterior_variances(observations_of(model, std::move(training)), x, control);
    return state.amplitudes.empty()
               ? scaled_uncertainty(variances, 0, arma::ones<arma::rowvec>(model.outputs()))
               : scaled_uncertainty(variances, state.lambda, state.amplitudes);
}

} // namespace
} // namespace detail::ridge

Uncertainty RidgeModel::uncertainty(const Samples& x, const Control& control) const {
    return detail::ridge::uncertainty_of(detail::impl(*this), x, {}, control);
}

arma::vec RidgeModel::variance(const Samples& x, const Control& control) const {
    return uncertainty(x, control).variances.col(0);
}

arma::vec RidgeModel::variance(const Samples& x, const Gram& training,
                               const Control& control) const {
    return detail::ridge::uncertainty_of(detail::impl(*this), x, training, control)
        .variances.col(0);
}

} // namespace mercer
