#include "selection/scoring.hpp"
#include "supervision.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>
#include <set>

namespace mercer {
namespace detail {
namespace {

constexpr std::array<std::string_view, 9> metric_names = {
    "accuracy", "balanced_accuracy", "auc", "log_loss", "rmse", "r2",
    "f1",       "average_precision", "mae"};

} // namespace

double r_squared(double error, double variance) {
    return variance > 0 ? 1 - error / variance : error == 0 ? 1 : 0;
}

bool is_lower_better(Metric metric) {
    return metric == Metric::log_loss || metric == Metric::rmse || metric == Metric::mae;
}

bool is_for_classes(Metric metric) {
    return metric != Metric::rmse && metric != Metric::r2 && metric != Metric::mae;
}

bool is_mean_over_samples(Metric metric) {
    return metric == Metric::accuracy || metric == Metric::log_loss || metric == Metric::mae;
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

double detail::mean_score(const Model& model, const Samples& x, const arma::mat& given,
                          Metric metric, const Control& control) {
    const arma::mat targets = checked_targets(given, x.size());
    if (targets.n_cols == 1 || is_for_classes(metric) || !model.classes().empty()) {
        return score(model, x, Targets(to_vector(targets.col(0))), metric, control);
    }
    require_one_per_output(columns_of(targets), model);
    const arma::mat predictions = model.predict(x, control);
    arma::vec scores(targets.n_cols);
    for (arma::uword t = 0; t < targets.n_cols; ++t) {
        const Targets own = to_vector(targets.col(t));
        scores[t] = Scorer(own, metric).score(predictions.col(t).t(), sequence(x.size()));
    }
    return arma::mean(scores);
}

std::vector<double> Targets::quantities(const arma::mat& values) {
    if (values.n_rows > 1 && values.n_cols > 1) {
        detail::fail("there are {} columns of targets, but a search takes one", values.n_cols);
    }
    return detail::to_vector(values);
}

ScoreBreakdown ScoreBreakdown::of(const Targets& truth, const Targets& predicted, Metric metric) {
    using namespace detail;
    require_one_per_sample("predictions", size_of(predicted), size_of(truth));
    const auto* const actual = std::get_if<Labels>(&truth);
    const auto* const given = std::get_if<Labels>(&predicted);
    if (truth.index() != predicted.index() ||
        (actual != nullptr && actual->names() != given->names())) {
        fail("the predictions must be of the same kind as the targets, with the same names");
    }
    if (is_for_classes(metric) != (actual != nullptr)) {
        fail<OptionError>("the metric {} does not suit these targets", to_string(metric));
    }
    ScoreBreakdown result{.baseline = Scorer(truth, metric).baseline()};
    if (actual == nullptr) {
        return result;
    }
    std::set<Label> all(actual->values().begin(), actual->values().end());
    all.insert(given->values().begin(), given->values().end());
    std::ranges::copy(sequence(std::ssize(actual->names())), std::inserter(all, all.end()));
    if (all.size() > 10'000) {
        fail("there are {} classes, but a confusion matrix takes at most 10000", all.size());
    }
    result.classes.assign(all.begin(), all.end());
    result.confusion.assign(all.size(), Indices(all.size()));
    const auto place = [&](Label label) {
        return std::ranges::lower_bound(result.classes, label) - result.classes.begin();
    };
    for (Index i = 0; i < actual->size(); ++i) {
        ++result.confusion[place(actual->values()[i])][place(given->values()[i])];
    }
    for (std::size_t c = 0; const Indices& row : result.confusion) {
        const auto count = static_cast<double>(std::reduce(row.begin(), row.end()));
        result.recalls.push_back(count > 0 ? static_cast<double>(row[c]) / count : NAN);
        ++c;
    }
    return result;
}

} // namespace mercer
