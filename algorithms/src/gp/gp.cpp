#include "algorithms.hpp"
#include "baseline.hpp"
#include "gp/landmarks.hpp"
#include "gp/search.hpp"
#include "gp/state.hpp"

#include <mercer/detail/given_noise.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer {
namespace detail {
namespace gp {
namespace {

/// `learned` flags the kernel's parameters, or is empty.
ModelData model_of(const Data& data, const Hyperparameters& hyperparameters, const Evaluation& fit,
                   Summary summary, const std::vector<bool>& learned, const Run& run) {
    if (!fit.coefficients.is_finite() || !std::isfinite(fit.value)) {
        fail("the solution overflows double precision: rescale the samples or the targets");
    }
    const bool is_sparse = !data.landmarks.empty();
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
    const Samples basis = compact(data.all.subset(is_sparse ? data.landmarks : data.rows));
    return {
        .algorithm = &row_of(GaussianProcess()),
        .summary = std::move(summary),
        .expansions = {make_expansion(hyperparameters.kernel, basis,
                                      to_coefficients(fit.coefficients.each_row() % data.scales),
                                      to_vector(data.base + fit.intercepts % data.scales))},
        .state =
            State{hyperparameters.noise, fit.jitter, data.has_intercept, fit.standard_error,
                  measure_relevance(hyperparameters.kernel, data.own_samples(), learned,
                                    run.unstoppable()),
                  is_sparse ? std::vector<double>() : to_vector(data.shares), to_vector(fit.lower),
                  to_vector(fit.precision),
                  arma::all(data.scales == 1) ? std::vector<double>() : to_vector(data.scales)}};
}

/// Gives each target the variance that its own residuals call for, and returns the point with the
/// first one's. Nothing if the search has seen to that already.
std::optional<arma::vec> fit_variances(Data& data, const Trial& best, const ParameterSpace& space,
                                       const Prior& prior) {
    if (!space.has_free_variance() || (data.y.n_cols == 1 && !prior.has_weight())) {
        return {};
    }
    arma::rowvec factors = best.evaluation.squares / prior.degrees_of_freedom(best.data->size());
    factors.clamp(1e-6, 1e6); // a constant target has no residuals
    factors[0] = space.nearest_factor(best.point, factors[0]);
    data.rescale(arma::sqrt(factors));
    return space.multiplied(best.point, factors[0]);
}

/// Several targets get scales of their own, unless the user's values fix the units for all.
ParameterSpace space_for(Data& data, const Kernel& kernel, const GaussianProcess& options,
                         const Run& run) {
    ParameterSpace space(kernel, data, options, run);
    if (data.y.n_cols == 1 || !space.has_free_variance()) {
        return space;
    }
    data.equalise_targets();
    return {kernel, data, options, run};
}

ModelData learn_and_solve(Data data, const Kernel& kernel, const GaussianProcess& options,
                          const Run& run) {
    const ParameterSpace space = space_for(data, kernel, options, run);
    if (space.size() == 0) {
        const Hyperparameters hyperparameters = space.at({});
        return model_of(data, hyperparameters,
                        make_likelihood(data, run)->evaluate(hyperparameters, nullptr), {}, {},
                        run);
    }
    Indices order = Generator(run.seed()).shuffled(sequence(data.size()));
    order.resize(std::min(data.size(), options.learn_on.value_or(data.size())));
    const Prior prior(space, std::ssize(order), options.priors);
    Learned learned = learn(data, order, space, prior, options, run);
    Trial& best = learned.best;
    Summary& summary = learned.summary;
    Hyperparameters hyperparameters = space.at(best.point);
    const Data* solved = best.data.get();
    require_covariance(*solved, hyperparameters.kernel, run.unstoppable());
    const std::optional<arma::vec> adjusted = fit_variances(data, best, space, prior);
    const bool is_final = !adjusted && solved->size() == data.size() &&
                          solved->landmarks == data.landmarks &&
                          best.evaluation.standard_error == 0;
    if (!learned.is_stopped && !is_final) {
        const auto stopped = until_stopped(run, [&] {
            run.report("solving", 0);
            const Hyperparameters last = adjusted ? space.at(*adjusted) : hyperparameters;
            best.evaluation = make_likelihood(data, run)->evaluate(last, nullptr);
            hyperparameters = last;
            solved = &data;
        });
        summary.stop_reason = stopped.value_or(summary.stop_reason);
    }
    if (solved->size() < data.size()) {
        summary.warnings.push_back(
            fmt::format("the fit was stopped, so it rests on {} of the {} samples", solved->size(),
                        data.size()));
    }
    return model_of(*solved, hyperparameters, best.evaluation, std::move(summary), space.wanted(),
                    run);
}

Data with_noises(const Gram& gram, const arma::mat& targets, const arma::vec& noises) {
    require_one_per_sample("noises", rows_of(noises), gram.size());
    std::ranges::for_each(noises,
                          [](double noise) { require_non_negative("a sample's noise", noise); });
    Data data(gram, checked_targets(targets, gram.size()), Weights({}, gram.size()), false);
    data.shares = noises;
    return data;
}

void check_model(const ModelData& model) {
    const auto& state = model.as<State>();
    const auto size = static_cast<std::size_t>(model.functions().basis().samples().size());
    const auto is_size = [](double value) { return value >= 0 && std::isfinite(value); };
    const auto is_finite = [](double value) { return std::isfinite(value); };
    require_consistent(is_size(state.noise) && is_size(state.jitter) &&
                           std::ranges::all_of(state.shares, is_size),
                       "noises");
    require_consistent(std::ranges::all_of(state.relevance, is_size), "relevances");
    require_consistent(
        (state.target_scales.empty() || std::ssize(state.target_scales) == model.outputs()) &&
            std::ranges::all_of(state.target_scales, is_size),
        "scales");
    require_consistent(state.shares.empty() ? state.lower.size() == size * size &&
                                                  state.precision.size() == (size + 1) * (size + 1)
                                            : state.shares.size() == size,
                       "samples");
    require_consistent(std::ranges::all_of(state.lower, is_finite) &&
                           std::ranges::all_of(state.precision, is_finite),
                       "factors");
}

Facts facts_of(const Model& model) {
    const GpModel own(model);
    Facts facts = {{"noise", own.noise()},
                   {"log_marginal_likelihood", own.log_marginal_likelihood()}};
    for (const auto& [name, value] :
         {std::pair{"likelihood_error", own.likelihood_error()}, {"jitter", own.jitter()}}) {
        if (value > 0) {
            facts.emplace_back(name, value);
        }
    }
    if (own.target_scales().size() > 1) {
        facts.emplace_back("target_scales", own.target_scales());
    }
    return facts;
}

} // namespace
} // namespace gp

const Algorithm& row_of(const GaussianProcess& /*options*/) {
    static const Algorithm row{
        .name = "gp",
        .targets = TargetKind::quantities,
        .output = Output::quantities,
        .interface = interface_of<GaussianProcess>(),
        .options = {searchable(option("noise", &GaussianProcess::noise, zero_or_more, noise_help)),
                    no_intercept_option<GaussianProcess>(),
                    off_option("no-priors", &GaussianProcess::priors, no_priors_help),
                    option("learn-on", &GaussianProcess::learn_on, above_zero, learn_on_help),
                    restarts_option<GaussianProcess>(), tolerance_option<GaussianProcess>(),
                    iterations_option<GaussianProcess>()},
        .kernel_learning =
            KernelLearning{[](std::any& options, const std::string& name) {
                               std::any_cast<GaussianProcess&>(options).fixed.push_back(name);
                           },
                           [](const Model& model) { return GpModel(model).relevance(); }},
        .takes_weights = true,
        .takes_several_targets = true,
        .passes = 100,
        .state = state_format<gp::State>,
        .check = gp::check_model,
        .describe = gp::facts_of,
        .fitted_options =
            [](const Model& model) {
                return OptionValues{{"no-intercept", GpModel(model).has_intercept() ? 0.0 : 1.0}};
            },
        .uncertainty =
            [](const Model& model, const Samples& x, const Control& control) {
                return GpModel(model).uncertainty(x, control);
            },
        .predicts_deviations = true,
    };
    return row;
}

LikelihoodSlopes likelihood_with_noises(const Gram& gram, const arma::mat& targets,
                                        const arma::vec& noises,
                                        const std::optional<std::vector<bool>>& wanted,
                                        const Control& control) {
    const gp::Data data = gp::with_noises(gram, targets, noises);
    gp::Evaluation found = make_likelihood(data, start_learning(data, gram.kernel(), control))
                               ->evaluate({gram.kernel(), 1}, wanted ? &*wanted : nullptr);
    return {found.value, wanted ? arma::vec(found.gradient.head(wanted->size())) : arma::vec(),
            std::move(found.noise_gradient)};
}

GpModel fit_with_noises(const Gram& gram, const arma::mat& targets, const arma::vec& noises,
                        const Control& control) {
    const gp::Data data = gp::with_noises(gram, targets, noises);
    const Run run = start_learning(data, gram.kernel(), control);
    const gp::Hyperparameters hyperparameters{gram.kernel(), 1};
    return GpModel(make_model(
        gp::model_of(data, hyperparameters,
                     make_likelihood(data, run)->evaluate(hyperparameters, nullptr), {}, {}, run)));
}

} // namespace detail

GpModel GaussianProcess::fit(const Gram& gram, const arma::mat& targets,
                             std::span<const double> weights, const Control& control) const {
    using namespace detail;
    check_options(*this);
    const arma::mat y = checked_targets(targets, gram.size());
    const Weights checked(weights, impl(gram));
    gp::Data data(gram, y, checked, intercept);
    const Kernel start = gp::starting_kernel(gram.kernel(), data, *this);
    const Run run = start_learning(data, start, control);
    if (!data.landmarks.empty()) {
        gp::complete_landmarks(data, gram, start, *this, run);
    }
    ModelData model = gp::learn_and_solve(data, start, *this, run);
    if (const Index rank = std::ssize(data.landmarks);
        !model.as<gp::State>().lower.empty()) { // the Gram's own error is that of the start
        const BoundKernel& basis = model.functions().basis();
        const Features features(basis.kernel(), basis.samples(),
                                arma::mat(model.as<gp::State>().lower.data(), rank, rank),
                                data.own_samples(), Peers::alone(), run.unstoppable());
        model.summary.method += fmt::format("; {} Nystroem landmarks", rank);
        model.summary.approximation_error = missed_trace(features, run.unstoppable());
    }
    return GpModel(beside_baseline(make_model(std::move(model)), gram, y, checked, control));
}

} // namespace mercer
