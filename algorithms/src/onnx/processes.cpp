// The models that have error bars: Gaussian processes, ridge regression and the automatic model.

#include "auto/regressor_state.hpp"
#include "gp/neighbours/local_posterior.hpp"
#include "gp/predictive.hpp"
#include "gp/state.hpp"
#include "onnx/families.hpp"
#include "ridge/state.hpp"

#include <mercer/algorithms/gp.hpp>

namespace mercer::detail::onnx {
namespace {

/// A variance takes the square of the basis's size, in the file and for each row.
constexpr Index largest_usual_basis = 5000;

Tensor latent_variances(const ModelData& model, const Functions& functions,
                        const Request& request) {
    const Index count = std::ssize(model.as<gp::State>().caches);
    require_room(static_cast<double>(count) *
                     std::pow(model.functions().basis().samples().size(), 2),
                 "the variances");
    std::vector<Tensor> each;
    for (Index k = 0; k < count; ++k) {
        each.push_back(posterior_variances_in_onnx(gp::observations_of(model, k), request.x,
                                                   functions.kernel_values, request.control));
    }
    return side_by_side(each);
}

Outputs class_or_count_outputs(const ModelData& model, const Request& request) {
    const Functions functions(model.functions(), request.x, Run(request.control));
    const Tensor variances = latent_variances(model, functions, request);
    Outputs outputs{.values = functions.values, .variances = variances};
    if (model.classes.empty()) {
        const Tensor counted = min(variances, gp::most_log_rate_variance);
        const Tensor rates = exp(functions.values + 0.5 * counted);
        outputs.predictions = rates;
        if (request.deviations != false) {
            outputs.deviations = sqrt(rates + square(rates) * (exp(counted) - 1.0));
        }
        return outputs;
    }
    const bool has_two = model.outputs() == 1;
    const Tensor chances =
        gp::mean_probability_in_onnx(
            has_two ? side_by_side({0.0 - functions.values, functions.values}) : functions.values,
            model.as<gp::State>().variance_factor.value_or(1) * variances) +
        1e-300;
    outputs.probabilities = chances / row_sums(chances);
    outputs.positions = has_two ? highest_class(model, functions.values) : highest(chances);
    return outputs;
}

/// As `scaled_uncertainty`.
void add_deviations(Outputs& outputs, const Tensor& variances, double noise,
                    std::vector<double> factors) {
    const Tensor own = reals(std::move(factors));
    outputs.variances = variances * own;
    outputs.deviations = sqrt((variances + noise) * own);
}

Tensor inverse_transform(const automatic::PowerTransform& transform, const Tensor& values) {
    if (transform.power == 1) {
        return values;
    }
    const Tensor ratios =
        transform.power > 0 ? square(clamp(values, 0.0, 1e100)) : exp(clamp(values, -200.0, 200.0));
    return transform.scale * ratios - transform.shift;
}

} // namespace

Outputs process_outputs(const ModelData& model, const Request& request) {
    if (gp::likelihood_of(model) != Likelihood::gaussian) {
        return class_or_count_outputs(model, request);
    }
    const auto& state = model.as<gp::State>();
    const Run run(request.control);
    const auto local =
        state.local ? std::optional(state.local->in_onnx(request.x, run)) : std::nullopt;
    const auto global = model.functions().local() == nullptr
                            ? std::optional(Functions(model.functions(), request.x, run))
                            : std::nullopt;
    const Tensor values = global ? global->values : local->means;
    Outputs outputs{.values = values, .predictions = values};
    if (request.deviations.value_or(local || model.functions().basis().samples().size() <=
                                                 largest_usual_basis)) {
        arma::vec scales(state.target_scales);
        scales = scales.is_empty() ? arma::ones(model.outputs()) : scales;
        add_deviations(outputs,
                       local ? local->variances : latent_variances(model, *global, request),
                       state.noise + state.jitter, to_vector(arma::square(scales)));
    }
    return outputs;
}

Outputs ridge_outputs(const ModelData& model, const Request& request) {
    const auto& state = model.as<RidgeState>();
    const Functions functions(model.functions(), request.x, Run(request.control));
    Outputs outputs{.values = functions.values, .predictions = functions.values};
    if (request.deviations == true) {
        const Tensor variances = posterior_variances_in_onnx(
            ridge::observations_of(model, {}), request.x, functions.kernel_values, request.control);
        const bool has_amplitudes = !state.amplitudes.empty();
        add_deviations(outputs, variances, has_amplitudes ? state.lambda : 0,
                       has_amplitudes ? state.amplitudes : std::vector<double>(model.outputs(), 1));
    }
    return outputs;
}

Outputs automatic_outputs(const ModelData& model, const Request& request) {
    const auto& state = model.as<automatic::RegressorState>();
    const automatic::PowerTransform& transform = state.transform;
    const Run run(request.control);
    const auto local =
        state.local ? std::optional(state.local->in_onnx(request.x, run)) : std::nullopt;
    const Tensor values =
        local ? local->means : Functions(model.functions(), request.x, run).values;
    const Tensor shifted = inverse_transform(transform, values) + transform.shift;
    Outputs outputs{.values = values,
                    .predictions = transform.power == 1
                                       ? values
                                       : max(transform.smearing * shifted - transform.shift, 0.0)};
    if (request.deviations == false) {
        return outputs;
    }
    const auto on_some = [&] {
        const Observations seen =
            automatic::some_observations(model.expansions[0], state.noise, *state.cache);
        return posterior_variances_in_onnx(seen, request.x,
                                           Functions(seen.functions, request.x, run).kernel_values,
                                           request.control);
    };
    const Tensor variances =
        state.amplitude * ((local ? local->variances : on_some()) + state.noise);
    const Tensor sizes = state.spread.deviations_in_onnx(values, variances, request.x.values);
    const Tensor half_width = 0.5 * (inverse_transform(transform, values + sizes) -
                                     inverse_transform(transform, values - sizes));
    outputs.deviations = transform.power == 0.5
                             ? max(half_width, 0.5 * inverse_transform(transform, sizes))
                             : half_width;
    return outputs;
}

} // namespace mercer::detail::onnx
