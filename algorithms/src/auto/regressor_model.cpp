// What the automatic model of a quantity predicts, and its row.

#include "algorithms.hpp"
#include "auto/regressor_state.hpp"

namespace mercer {
namespace detail {
namespace automatic {

Observations some_observations(const Expansion& functions, double noise, VarianceCache& cache) {
    if (const std::lock_guard lock(cache.guard); !cache.on_some) {
        const Samples& basis = functions.basis();
        const Gram some(functions.kernel(), basis.subset(spread(basis.size(), 1000)));
        cache.on_some = some.expand(arma::ones(some.size()));
    }
    const arma::vec noises(cache.on_some->basis().size(), arma::fill::value(noise));
    return {impl(*cache.on_some), noises, true, cache.posterior};
}

arma::vec observation_variances(const Expansion& functions, double noise, VarianceCache& cache,
                                const Samples& x, const Control& control) {
    return posterior_variances(some_observations(functions, noise, cache), x, control) + noise;
}

Uncertainty RegressorState::uncertainty(const ErrorClues& clues) const {
    const arma::vec sizes = spread.deviations(clues);
    const auto half_width = [&](const arma::vec& reach) -> arma::vec {
        return (transform.inverse(clues.fitted + reach) - transform.inverse(clues.fitted - reach)) /
               2;
    };
    // A root is folded at 0, so a fitted value under it would otherwise have no deviation.
    const arma::vec least =
        transform.power == 0.5 ? arma::vec(transform.inverse(sizes) / 2) : arma::vec(0 * sizes);
    const arma::vec of_function =
        sizes % arma::sqrt(arma::clamp(1 - amplitude * noise / clues.variances, 0, 1));
    const auto quantiles = [state = *this, fitted = clues.fitted, sizes](double probability) {
        const PowerTransform& own = state.transform;
        const arma::vec bounds = own.inverse(fitted + state.spread.quantile(probability) * sizes);
        // Unless the prediction itself has crossed 0, as a trend may take it.
        const arma::vec floors = arma::clamp(2 * own.mean(fitted), -arma::datum::inf, 0);
        arma::vec floored = arma::max(bounds, floors);
        floored(arma::find(floors < 0)) = bounds(arma::find(floors < 0));
        return arma::mat(state.is_never_negative ? floored : bounds);
    };
    return {arma::square(half_width(of_function)), arma::max(half_width(sizes), least), quantiles};
}

namespace {

void check_regressor(const ModelData& model) {
    const auto& state = model.as<RegressorState>();
    const double power = state.transform.power;
    require_consistent(model.outputs() == 1 && (power == 0 || power == 0.5 || power == 1) &&
                           state.noise > 0 && state.amplitude > 0 && state.spread.is_consistent(),
                       "error bars");
    require_consistent(state.targets.empty() || (std::ssize(state.targets) ==
                                                     model.functions().basis().samples().size() &&
                                                 arma::vec(state.targets).is_finite()),
                       "targets");
    state.held_out.scores(false);
}

void complete_regressor(ModelData& model) {
    auto& state = model.as<RegressorState>();
    if (state.targets.empty() || state.local) {
        return;
    }
    const ExpansionData& functions = model.functions();
    state.local =
        NeighbourProcess{{functions.basis().kernel(), state.noise}, functions.offsets()[0]}.given(
            functions.basis().samples(), state.targets);
    model.expansions[0] =
        Access::wrap<Expansion>(std::make_shared<const ExpansionData>(functions, state.local));
}

} // namespace
} // namespace automatic

const Algorithm& row_of(const AutoRegressor& /*options*/) {
    using automatic::RegressorState;
    static const Algorithm row{
        .name = "auto-regressor",
        .targets = TargetKind::quantities,
        .output = Output::quantities,
        .interface = interface_of<AutoRegressor>(),
        .options = {},
        .chooses_kernel = true,
        .state = state_format<RegressorState>,
        .check = automatic::check_regressor,
        .complete = automatic::complete_regressor,
        .describe =
            [](const Model& model) {
                const auto& state = impl(model).as<RegressorState>();
                return Facts{{"lambda", state.noise}, {"target_power", state.transform.power}};
            },
        .held_out = [](const Model& model) { return AutoRegressorModel(model).held_out(); },
        .uncertainty =
            [](const Model& model, const Samples& x, const Control& control) {
                return AutoRegressorModel(model).uncertainty(x, control);
            },
        .predicts_deviations = true,
        .respond =
            [](const ModelData& model, arma::mat& values) {
                values = model.as<RegressorState>().transform.mean(values);
            },
        .to_onnx = onnx::automatic_outputs,
    };
    return row;
}

} // namespace detail

std::optional<HeldOutScores> AutoRegressorModel::held_out() const {
    return detail::impl(*this).as<detail::automatic::RegressorState>().held_out.scores(false);
}

Uncertainty AutoRegressorModel::uncertainty(const Samples& x, const Control& control) const {
    using namespace detail::automatic;
    const auto& state = detail::impl(*this).as<RegressorState>();
    const arma::vec variances =
        state.local ? arma::vec(state.local->variances(x, detail::Run(control)) + state.noise)
                    : observation_variances(expansion(), state.noise, *state.cache, x, control);
    return state.uncertainty({expansion()(x, control), state.amplitude * variances,
                              feature_values(x, state.spread.positions)});
}

} // namespace mercer
