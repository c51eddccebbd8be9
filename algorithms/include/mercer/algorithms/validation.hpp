#pragma once

#include <mercer/algorithms/model.hpp>

#include <variant>

namespace mercer {

/// Classes, or one quantity per sample.
struct Targets : std::variant<Labels, std::vector<double>> {
    using variant::variant;
    /// From a vector or any Armadillo expression of one column. Throws DataError for a matrix.
    template <typename Expression>
        requires std::same_as<typename Expression::elem_type, double>
    Targets(const Expression& values) : variant(quantities(values.eval())) {}

private:
    static std::vector<double> quantities(const arma::Mat<double>& values);
};

/// A score of predictions. Higher is better, unless it says otherwise.
enum class Metric {
    accuracy,
    balanced_accuracy, ///< The mean of the classes' recalls.
    auc,               ///< With more than two classes, the mean over pairs.
    log_loss,          ///< Lower is better.
    rmse,              ///< Lower is better.
    r2,
    f1, ///< Of the second of two classes; with more, the mean over the classes.
    /// Likewise. With more than two classes, each is ranked by its least margin over another.
    average_precision,
    mae, ///< The mean absolute error. Lower is better.
};

/// The enumerator's name.
std::string_view to_string(Metric metric);

/// Named labels are matched to the model's by name. Throws OptionError if the metric does not suit
/// the model or the targets.
double score(const Model& model, const Samples& x, const Targets& targets, Metric metric,
             const Control& control = {});

namespace detail {
double mean_score(const Model& model, const Samples& x, const arma::Mat<double>& targets,
                  Metric metric, const Control& control);
}

/// The same for a column of quantities for each of the model's targets: the mean of their scores.
template <std::same_as<double> Number>
double score(const Model& model, const Samples& x, const arma::Mat<Number>& targets, Metric metric,
             const Control& control = {}) {
    return detail::mean_score(model, x, targets, metric, control);
}

/// What lies behind a score. For quantities it has only the baseline.
struct ScoreBreakdown {
    /// Throws DataError unless both are of one kind and size, with the same names. Throws
    /// OptionError if the metric is for the other kind.
    static ScoreBreakdown of(const Targets& truth, const Targets& predicted, Metric metric);

    /// The metric for always giving the commonest class or the mean of the true targets. For log
    /// loss, it is for always giving each class its share.
    double baseline = 0;
    std::vector<Label> classes = {}; ///< All that are named, true or predicted, sorted.
    /// `confusion[a][b]` samples of `classes[a]` were given `classes[b]`.
    std::vector<std::vector<Index>> confusion = {};
    std::vector<double> recalls = {}; ///< NaN for a class with no samples.
};

/// Rising rows.
struct Fold {
    std::vector<Index> training;   ///< Those that the model is fitted to.
    std::vector<Index> validation; ///< Those that it is scored on.
};

/// How samples are divided for cross-validation.
struct FoldOptions {
    detail::ByName by_name = {};
    Index folds = 5;   ///< How many parts the samples are divided into.
    Index repeats = 1; ///< How often they are shuffled and divided.
    /// A number for each sample, or none. Samples with the same one are never split.
    std::vector<Index> groups = {};
    /// The samples, or their groups, are in time order. The last `folds` of `folds` + 1 equal
    /// stretches are then each validated on all that came before. Groups that overlap in time take
    /// turns: a fold validates some of them, and trains on the earlier rows of the others.
    bool time_order = false;
    /// If there are any, these are the folds.
    std::vector<Fold> given_folds = {};
};

/// Shuffled by the Control's seed, and stratified if the targets are classes; repeat by repeat.
/// Throws DataError if there are more folds than samples or groups, or if a given fold is empty or
/// has a row on both its sides.
std::vector<Fold> make_folds(const Targets& targets, const FoldOptions& options = {},
                             const Control& control = {});

/// The score of each fold, for any way of making a model from some rows of `x`. Exact copies
/// are kept together, as by `tune`. A fold may have too few rows, or lack a class, for the metric
/// to mean anything. Then each repeat's predictions are scored together, and all its folds get that
/// score.
std::vector<double> cross_validate(const std::function<Model(std::span<const Index> training)>& fit,
                                   const Samples& x, const Targets& targets, Metric metric,
                                   const FoldOptions& options = {}, const Control& control = {});

} // namespace mercer
