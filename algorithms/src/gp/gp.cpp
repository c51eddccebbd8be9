#include "algorithms.hpp"
#include "baseline.hpp"
#include "gp/calibration.hpp"
#include "gp/landmarks.hpp"
#include "gp/neighbours/exact_means.hpp"
#include "gp/search.hpp"
#include "gp/state.hpp"

#include <mercer/detail/gradient/stationary_kernel.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/low_rank/nystroem.hpp>

namespace mercer {
namespace detail {
namespace gp {
namespace {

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

/// Replaces a fit from neighbours with the exact means, where those are better and there is time.
/// If the overall variance is learned, it is then the one that their own residuals call for.
void improve_means(const Data& data, const ParameterSpace& space, arma::vec& point, Evaluation& fit,
                   const Run& run) {
    until_stopped(run, [&] {
        std::optional<Evaluation> exact = with_exact_means(data, space.at(point), fit, run);
        if (!exact) {
            return;
        }
        const auto count = static_cast<double>(data.y.n_elem);
        const double factor = space.nearest_factor(point, arma::accu(exact->squares) / count);
        exact->value += (arma::accu(fit.squares) * (1 - 1 / factor) - count * std::log(factor)) / 2;
        exact->coefficients /= factor;
        exact->intercept_precision /= factor;
        exact->jitter *= factor;
        point = factor != 1 ? space.multiplied(point, factor) : point;
        fit = std::move(*exact);
    });
}

/// The model at a point of the space, where the data gives `fit`.
ModelData finish(const Data& data, const ParameterSpace& space, arma::vec point, Evaluation fit,
                 Summary summary, const Run& run) {
    if (data.neighbours > 0) {
        improve_means(data, space, point, fit, run);
    }
    const Hyperparameters hyperparameters = space.at(point);
    ModelData model = model_of(data, hyperparameters, fit, std::move(summary), run);
    model.as<State>().relevance = measure_relevance(
        hyperparameters.kernel, data.own_samples(),
        space.size() > 0 ? space.wanted() : std::vector<bool>(), run.unstoppable());
    return model;
}

ModelData learn_and_solve(Data data, const Kernel& kernel, const GaussianProcess& options,
                          const Run& run) {
    const ParameterSpace space = space_for(data, kernel, options, run);
    if (space.size() == 0) {
        Evaluation fit = make_inference(data, run)->evaluate(space.at({}), nullptr);
        return finish(data, space, {}, std::move(fit), {}, run);
    }
    Indices order = Generator(run.seed()).shuffled(sequence(data.size()));
    order.resize(std::min(data.size(), options.learn_on.value_or(data.size())));
    const Prior prior(space, std::ssize(order), options.priors);
    Learned learned = learn(data, order, space, prior, options, run);
    Trial& best = learned.best;
    Summary& summary = learned.summary;
    const Data* solved = best.data.get();
    require_covariance(*solved, space.at(best.point).kernel, run.unstoppable());
    const std::optional<arma::vec> adjusted = fit_variances(data, best, space, prior);
    const bool is_final = !adjusted && solved->size() == data.size() &&
                          solved->landmarks == data.landmarks &&
                          best.evaluation.standard_error == 0;
    if (!learned.is_stopped && !is_final) {
        const auto stopped = until_stopped(run, [&] {
            run.report("solving", 0);
            const arma::vec last = adjusted.value_or(best.point);
            best.evaluation = make_inference(data, run)->evaluate(space.at(last), nullptr);
            best.point = last;
            solved = &data;
        });
        summary.stop_reason = stopped.value_or(summary.stop_reason);
    }
    if (solved->size() < data.size()) {
        summary.warnings.push_back(
            fmt::format("the fit was stopped, so it rests on {} of the {} samples", solved->size(),
                        data.size()));
    }
    return finish(*solved, space, best.point, std::move(best.evaluation), std::move(summary), run);
}

void check_counts(const arma::mat& y) {
    for (arma::uword k = 0; k < y.n_elem; ++k) {
        if (y[k] < 0 || y[k] != std::floor(y[k]) || y[k] > 0x1p53) {
            fail("the target in row {} is {}, but a count must be a whole number from 0 to 2^53",
                 k % y.n_rows + 1, y[k]);
        }
    }
    if (arma::any(arma::max(y, 0) == 0)) {
        fail("every count of a target is 0, so it has no rate to learn");
    }
}

/// The options as the search takes them. Classes and counts have a noise of their own, which the
/// search sees as a factor of 1.
GaussianProcess checked_options(GaussianProcess options, const Gram& gram) {
    check_options(options);
    if (options.neighbours && impl(gram).features() != nullptr) {
        fail<OptionError>("both neighbours and a low rank are given, but a fit takes one of them");
    }
    if (options.neighbours > most_neighbours) {
        fail<OptionError>("neighbours is {}, but must be at most {}", *options.neighbours,
                          most_neighbours);
    }
    if (options.likelihood == Likelihood::gaussian) {
        return options;
    }
    if (options.neighbours || options.noise || options.bounds.contains("noise")) {
        fail<OptionError>("{} is given, but a process of classes or counts does not take it",
                          options.neighbours ? "neighbours" : "noise");
    }
    if (impl(gram).is_precomputed()) {
        fail("the Gram is precomputed, but a process of classes or counts needs the samples "
             "themselves for its predictions");
    }
    options.noise = 1;
    options.fixed.emplace_back("noise");
    return options;
}

ModelData fit_process(const Gram& gram, const arma::mat& y, const Weights& weights,
                      const GaussianProcess& given, const Control& control) {
    const GaussianProcess options = checked_options(given, gram);
    Data data(gram, y, weights, options.intercept, options.likelihood);
    data.neighbours = options.neighbours.value_or(0);
    if (options.neighbours) { // before any other work, it refuses a kernel that is not stationary
        const StationaryKernel compiled(gram.kernel(), data.all, nullptr, Run(control));
    }
    const Kernel start = starting_kernel(gram.kernel(), data, options);
    const Run run = start_learning(data, start, control);
    if (!data.landmarks.empty()) {
        complete_landmarks(data, gram, start, options, run);
    }
    ModelData model = learn_and_solve(data, start, options, run);
    if (const Index rank = std::ssize(data.landmarks);
        !model.as<State>().lower.empty()) { // the Gram's own error is that of the start
        const BoundKernel& basis = model.functions().basis();
        const Features features(basis.kernel(), basis.samples(),
                                arma::mat(model.as<State>().lower.data(), rank, rank),
                                data.own_samples(), Peers::alone(), run.unstoppable());
        model.summary.method += fmt::format("; {} Nystroem landmarks", rank);
        model.summary.approximation_error = missed_trace(features, run.unstoppable());
    }
    return model;
}

} // namespace
} // namespace gp
} // namespace detail

GpModel GaussianProcess::fit(const Gram& gram, const arma::mat& targets,
                             std::span<const double> weights, const Control& control) const {
    using namespace detail;
    const arma::mat y = checked_targets(targets, gram.size());
    if (likelihood == Likelihood::bernoulli) {
        return fit_classes(gram, Labels::from_numbers({y.memptr(), y.n_elem}), weights, control);
    }
    const Weights checked(weights, impl(gram));
    if (likelihood == Likelihood::poisson) {
        gp::check_counts(y);
    }
    const Model model = make_model(gp::fit_process(gram, y, checked, *this, control));
    // A mean count needs a variance, which would make this check as dear as a step of the fit.
    return GpModel(likelihood == Likelihood::poisson
                       ? model
                       : beside_baseline(model, gram, y, checked, control));
}

GpModel GaussianProcess::fit_classes(const Gram& gram, const Labels& labels,
                                     std::span<const double> weights,
                                     const Control& control) const {
    using namespace detail;
    if (likelihood == Likelihood::poisson) {
        fail<OptionError>("the likelihood is poisson, but the targets are classes");
    }
    require_one_per_sample("labels", labels.size(), gram.size());
    const Weights checked(weights, impl(gram));
    const Classes classes = group_classes(labels, checked, {}, false, *Peers::alone());
    arma::mat answers(gram.size(), classes.labels.size(), arma::fill::zeros);
    for (arma::uword k = 0; k < answers.n_cols; ++k) {
        answers(to_uvec(classes.members[k]), arma::uvec{k}).ones();
    }
    if (answers.n_cols == 2) {
        answers.shed_col(0);
    }
    GaussianProcess options = *this;
    options.likelihood = Likelihood::bernoulli;
    ModelData model = gp::fit_process(gram, answers, checked, options, control);
    model.classes = classes.labels;
    model.label_names = labels.names();
    model.notes.texts[given_name_note] = {"gp"};
    std::ranges::copy(classes.warnings, std::back_inserter(model.summary.warnings));
    gp::complete_model(model);
    if (!gp::is_all_fixed(options) && model.summary.stop_reason < StopReason::time_limit) {
        const Run run(control);
        until_stopped(run, [&] {
            model.as<gp::State>().variance_factor = gp::likeliest_variance_factor(
                model, samples_behind(impl(gram)).value(), answers, checked,
                run.nested(1, "calibrating", [] { return 0.0; }));
        });
    }
    return GpModel(beside_baseline(make_model(std::move(model)), gram, classes, control));
}

} // namespace mercer
