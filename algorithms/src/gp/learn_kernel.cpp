#include "algorithms.hpp"
#include "gp/search.hpp"

namespace mercer {
namespace detail::gp {
namespace {

constexpr double least_scaled_noise = 0.1;

/// With few parameters, the peak is soon reached. A user who sets the limits wants it.
Pace pace_for(const Data& data, const ParameterSpace& space, const KernelLearningOptions& given) {
    const bool has_limits =
        given.max_iterations || given.tolerance != KernelLearningOptions().tolerance;
    return !has_limits && data.size() >= least_brisk_samples && space.size() > 16 ? Pace::brisk
                                                                                  : Pace::thorough;
}

/// The samples' variance in feature space. Under long lengths, the kernel's diagonal is nearly all
/// a constant, which an intercept takes away.
double feature_variance(const Kernel& kernel, const Samples& samples, const Run& run) {
    const Indices some = spread(samples.size(), 256);
    const arma::mat k = block(impl(make_kernel_gram({kernel, samples, run})), some, some, run);
    const double variance = arma::mean(k.diag()) - arma::mean(arma::vectorise(k));
    return std::max({variance, 1e-6 * arma::mean(k.diag()), 0.0});
}

/// For a space in which nothing is left to learn.
Learned as_given(const Data& data, const ParameterSpace& space, const Run& run) {
    const Evaluation found = make_inference(data, run)->evaluate(space.at({}), nullptr);
    return {{{}, std::make_shared<const Data>(data), 0, found, found.value},
            {.method = "its given values"},
            false};
}

/// `groups` divides the rows of positive weight, and `targets_of` gives some rows' targets. They
/// are brought to one scale if they `have_units`.
LearnedKernel learn_on_groups(const Gram& gram, const std::vector<Indices>& groups,
                              const std::function<arma::mat(const Indices&)>& targets_of,
                              bool have_units, const KernelLearningOptions& given,
                              const Control& control) {
    const GaussianProcess options{.noise = given.noise,
                                  .fixed = given.fixed,
                                  .bounds = given.bounds,
                                  .learn_on = given.learn_on,
                                  .restarts = given.restarts,
                                  .tolerance = given.tolerance,
                                  .max_iterations = given.max_iterations,
                                  .priors = given.priors};
    check_options(options);
    Generator random(control.seed);
    Indices rows = stratified_order(groups, random);
    rows.resize(std::min(std::ssize(rows), given.learn_on));
    const std::vector<double> weights =
        given.weights.empty() ? given.weights : gather(given.weights, rows);
    Data data(gram.subset(rows), targets_of(rows), Weights(weights, std::ssize(rows)), true);
    data.landmarks.clear();

    if (have_units) {
        data.equalise_targets();
    }

    const Kernel start = starting_kernel(gram.kernel(), data, options);
    const Run run = start_learning(data, start, control);
    const ParameterSpace space(start, data, options, run);
    auto [best, summary, is_stopped] =
        space.size() > 0
            ? learn(data, sequence(data.size()), space, Prior(space, data.size(), given.priors),
                    options, run, pace_for(data, space, given))
            : as_given(data, space, run);
    const Run rest = run.unstoppable();
    const Kernel kernel = space.at(best.point).kernel;
    require_covariance(*best.data, kernel, rest);
    // A penalty of 1 stands for a noise of 1, and would smooth a nearly exact function away.
    const double variance = feature_variance(kernel, data.own_samples(), rest);
    const double size =
        std::clamp(space.at(best.point).noise / least_scaled_noise, variance / 1000, variance);
    const Hyperparameters scaled = space.divided(best.point, size > 0 ? size : 1);
    summary.converged = summary.stop_reason == StopReason::converged;
    summary.objective = -best.data->in_given_units(best.evaluation.value);
    summary.method += "; " + best.evaluation.method;
    name_device(summary, run);
    return {scaled.kernel, scaled.noise, -summary.objective,
            measure_relevance(kernel, data.all, space.wanted(), rest), std::move(summary)};
}

} // namespace
} // namespace detail::gp

LearnedKernel learn_kernel(const Gram& gram, const arma::mat& targets,
                           const KernelLearningOptions& options, const Control& control) {
    using namespace detail;
    const arma::mat y = checked_targets(targets, gram.size());
    return gp::learn_on_groups(
        gram, {Weights(options.weights, impl(gram)).positive_rows()},
        [&](const Indices& rows) { return arma::mat(y.rows(to_uvec(rows))); }, true, options,
        control);
}

LearnedKernel learn_kernel(const Gram& gram, const Labels& labels,
                           const KernelLearningOptions& options, const Control& control) {
    using namespace detail;
    const Classes classes =
        group_classes(labels, Weights(options.weights, impl(gram)), {}, false, impl(gram).peers());
    const auto one_hot = [&](const Indices& rows) {
        arma::mat y(rows.size(), classes.labels.size(), arma::fill::zeros);
        for (std::size_t k = 0; k < rows.size(); ++k) {
            y(k, std::ranges::lower_bound(classes.labels, labels.values()[rows[k]]) -
                     classes.labels.begin()) = 1;
        }
        // A class that the subset lacks would only pull the noise down.
        return arma::mat(y.cols(arma::find(arma::any(y))));
    };
    return gp::learn_on_groups(gram, classes.members, one_hot, false, options, control);
}

} // namespace mercer
