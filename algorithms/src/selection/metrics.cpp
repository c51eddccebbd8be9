#include "selection/scoring.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace {

constexpr std::array<std::string_view, 6> metric_names = {
    "accuracy", "balanced_accuracy", "auc", "log_loss", "rmse", "r2"};

} // namespace

double r_squared(double error, double variance) {
    return variance > 0 ? 1 - error / variance : error == 0 ? 1 : 0;
}

bool is_lower_better(Metric metric) { return metric == Metric::log_loss || metric == Metric::rmse; }

bool is_for_classes(Metric metric) { return metric != Metric::rmse && metric != Metric::r2; }

bool is_mean_over_samples(Metric metric) {
    return metric == Metric::accuracy || metric == Metric::log_loss;
}

Metric metric_named(std::string_view name) {
    const auto found = std::ranges::find(metric_names, name);
    if (found == metric_names.end()) {
        fail<OptionError>("the metric is '{}', but must be one of {}", name,
                          fmt::join(metric_names, ", "));
    }
    return static_cast<Metric>(found - metric_names.begin());
}

} // namespace detail

std::string_view to_string(Metric metric) {
    return detail::metric_names.at(static_cast<std::size_t>(metric));
}

double score(const Model& model, const Samples& x, const Targets& targets, Metric metric,
             const Control& control) {
    using namespace detail;
    require_one_per_sample("targets", size_of(targets), x.size());
    const Scorer scorer(targets, metric);
    const Indices rows = sequence(x.size());
    return scorer.score(scorer.outcomes(model, x, rows, control), rows);
}

} // namespace mercer
