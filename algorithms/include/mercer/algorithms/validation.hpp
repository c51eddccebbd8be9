#pragma once

#include <mercer/algorithms/model.hpp>

#include <variant>

namespace mercer {

/// Classes, or one quantity per sample.
using Targets = std::variant<Labels, std::vector<double>>;

enum class Metric {
    accuracy,
    balanced_accuracy, ///< The mean of the classes' recalls.
    auc,               ///< With more than two classes, the mean over pairs.
    log_loss,          ///< Lower is better.
    rmse,              ///< Lower is better.
    r2,
};

/// The enumerator's name.
std::string_view to_string(Metric metric);

/// Named labels are matched to the model's by name. Throws OptionError if the metric does not suit
/// the model or the targets.
double score(const Model& model, const Samples& x, const Targets& targets, Metric metric,
             const Control& control = {});

struct FoldOptions {
    detail::ByName by_name = {};
    Index folds = 5;
    Index repeats = 1;
};

/// Rising rows.
struct Fold {
    std::vector<Index> training;
    std::vector<Index> validation;
};

/// Shuffled by the Control's seed, and stratified if the targets are classes; repeat by repeat.
/// Throws DataError if there are more folds than samples.
std::vector<Fold> make_folds(const Targets& targets, const FoldOptions& options = {},
                             const Control& control = {});

/// The score of each fold, for any way of making a model from some rows of `x`. A fold of under
/// five rows is too small for any metric but accuracy and log loss. If there is one, each repeat's
/// predictions are scored together, and all its folds get that score.
std::vector<double> cross_validate(const std::function<Model(std::span<const Index> training)>& fit,
                                   const Samples& x, const Targets& targets, Metric metric,
                                   const FoldOptions& options = {}, const Control& control = {});

} // namespace mercer
