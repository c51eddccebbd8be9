// From a fit to a model's state, and the checks on a state that came from a file.

#include "gp/state.hpp"

#include "gp/neighbours/local_posterior.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail::gp {
namespace {

Index covariances_of(const ModelData& model) {
    return likelihood_of(model) == Likelihood::gaussian ? 1 : model.outputs();
}

State state_of(const Data& data, const Hyperparameters& hyperparameters, const Evaluation& fit) {
    const bool is_gaussian = data.likelihood == Likelihood::gaussian;
    State state{.noise = hyperparameters.noise,
                .jitter = fit.jitter,
                .has_intercept = data.has_intercept,
                .likelihood_error = fit.standard_error,
                .lower = to_vector(fit.lower),
                .precision = to_vector(fit.precision),
                .has_counts = data.likelihood == Likelihood::poisson,
                .variance_power = fit.variance_power};
    if (!arma::all(data.scales == 1)) {
        state.target_scales = to_vector(data.scales);
    }
    if (data.landmarks.empty() && is_gaussian) {
        state.shares = to_vector(data.shares);
        state.targets = to_vector((data.y.each_row() % data.scales).eval().each_row() + data.base);
    } else if (data.landmarks.empty()) {
        state.shares = to_vector(
            data.nuggets.is_empty() ? fit.noises : arma::mat(fit.noises.each_col() + data.nuggets));
    }
    if (data.neighbours > 0) {
        state.neighbours = data.neighbours;
        state.intercept_variance = data.has_intercept ? 1 / fit.intercept_precision : 0;
    }
    return state;
}

} // namespace

ModelData model_of(const Data& data, const Hyperparameters& hyperparameters, const Evaluation& fit,
                   Summary summary, const Run& run) {
    if (!fit.coefficients.is_finite() || !std::isfinite(fit.value)) {
        fail("the solution overflows double precision: rescale the samples or the targets");
    }
    summary.objective = -data.in_given_units(fit.value);
    summary.method += (summary.method.empty() ? "" : "; ") + fit.method;
    if (fit.standard_error > 0) {
        summary.method +=
            fmt::format("; the log likelihood's standard error is {:.2g}", fit.standard_error);
    }
    name_device(summary, run);
    if (fit.jitter > 0) {
        summary.warnings.push_back(jitter_warning(fit.jitter));
    }
    if (!fit.is_solved && summary.stop_reason == StopReason::converged) {
        summary.stop_reason = StopReason::stalled;
    }
    const arma::mat coefficients = fit.coefficients.is_empty()
                                       ? arma::mat(0, data.y.n_cols)
                                       : arma::mat(fit.coefficients.each_row() % data.scales);
    const Samples basis =
        compact(data.all.subset(data.landmarks.empty() ? data.rows : data.landmarks));
    return {
        .algorithm = &row_of(GaussianProcess{.likelihood = data.likelihood}),
        .summary = std::move(summary),
        .expansions = {make_expansion(hyperparameters.kernel, basis, to_coefficients(coefficients),
                                      to_vector(data.base + fit.intercepts % data.scales))},
        .state = state_of(data, hyperparameters, fit)};
}

Likelihood likelihood_of(const ModelData& model) {
    return !model.classes.empty()         ? Likelihood::bernoulli
           : model.as<State>().has_counts ? Likelihood::poisson
                                          : Likelihood::gaussian;
}

void check_model(const ModelData& model) {
    const auto& state = model.as<State>();
    const Index size = model.functions().basis().samples().size();
    const Index covariances = covariances_of(model);
    const auto is_size = [](double value) { return value >= 0 && std::isfinite(value); };
    const auto is_finite = [](double value) { return std::isfinite(value); };
    require_consistent(is_size(state.noise) && is_size(state.jitter) &&
                           is_size(state.variance_factor.value_or(1)) &&
                           std::ranges::all_of(state.shares, is_size),
                       "noises");
    require_consistent(std::ranges::all_of(state.relevance, is_size), "relevances");
    require_consistent(
        (state.target_scales.empty() || std::ssize(state.target_scales) == model.outputs()) &&
            std::ranges::all_of(state.target_scales, is_size),
        "scales");
    require_consistent(state.shares.empty() ? std::ssize(state.lower) == size * size &&
                                                  std::ssize(state.precision) ==
                                                      covariances * (size + 1) * (size + 1)
                                            : std::ssize(state.shares) == covariances * size,
                       "samples");
    require_consistent(std::ranges::all_of(state.lower, is_finite) &&
                           std::ranges::all_of(state.precision, is_finite),
                       "factors");
    require_consistent(state.targets.empty() ||
                           (likelihood_of(model) == Likelihood::gaussian && !state.shares.empty() &&
                            std::ssize(state.targets) == size * model.outputs() &&
                            std::ranges::all_of(state.targets, is_finite)),
                       "targets");
    require_consistent(!state.neighbours ||
                           (*state.neighbours > 0 && *state.neighbours <= most_neighbours &&
                            !state.targets.empty() &&
                            is_size(state.intercept_variance.value_or(-1)) &&
                            is_size(state.variance_power.value_or(1) - 1)),
                       "neighbours");
    const Index classes = std::ssize(model.classes);
    require_consistent(classes == 0 ||
                           (classes > 1 && model.outputs() == (classes == 2 ? 1 : classes)),
                       "classes");
}

void complete_model(ModelData& model) {
    auto& state = model.as<State>();
    while (std::ssize(state.caches) < covariances_of(model)) {
        state.caches.push_back(std::make_shared<PosteriorCache>());
    }
    if (!state.neighbours || state.local) {
        return;
    }
    const ExpansionData& functions = model.functions();
    const Samples& basis = functions.basis().samples();
    state.local = std::make_shared<const LocalPosterior>(LocalPosterior::Fit{
        .kernel = functions.basis().kernel(),
        .samples = basis,
        .noises = state.noise * arma::vec(state.shares) + state.jitter,
        .targets = arma::reshape(arma::vec(state.targets), basis.size(), model.outputs()),
        .intercepts = functions.offsets(),
        .intercept_variance = *state.intercept_variance,
        .neighbours = 2 * *state.neighbours,
        .power = state.variance_power.value_or(1)});
    if (!state.variance_power) {
        model.expansions[0] =
            Access::wrap<Expansion>(std::make_shared<const ExpansionData>(functions, state.local));
    }
}

Observations observations_of(const ModelData& model, Index function) {
    const auto& state = model.as<State>();
    const auto size = static_cast<arma::uword>(model.functions().basis().samples().size());
    Observations seen{
        model.functions(), {}, state.has_intercept, *state.caches[function], state.training};
    if (!state.shares.empty()) {
        seen.noises = state.noise * arma::vec(&state.shares[function * size], size) + state.jitter;
        return seen;
    }
    seen.low_rank = [&state, size, function](const Run& run) {
        const Reservation room = run.reserve(16 * std::pow(size + 1, 2), "a variance");
        return landmark_posterior(
            {state.lower.data(), size, size},
            {state.precision.data() + function * (size + 1) * (size + 1), size + 1, size + 1},
            state.has_intercept, run);
    };
    return seen;
}

} // namespace mercer::detail::gp
