#pragma once

#include "input/inputs.hpp"
#include "output/report.hpp"

#include <mercer/algorithms/validation.hpp>

/// How the commands ask for scores, and report them.
namespace mercer::cli {

/// `--metric`, whose help ends with `remark`.
Flag metric_flag(std::string_view remark);
std::optional<Metric> chosen_metric(const Flags& flags);

/// Adds the baseline, and for up to 100 classes the confusion matrix and each one's recall.
/// `names` are those of the labels, if they have any.
void add_breakdown(const ScoreBreakdown& breakdown, const std::vector<std::string>& names,
                   Report& report);

/// `stem` before each number from 1 to `count`.
std::vector<std::string> numbered(std::string_view stem, Index count);
/// The table's names for that many targets, or else their numbers.
std::vector<std::string> target_names(const Input& data, Index count);
/// `stem` alone for one target, and otherwise before each one's name.
std::vector<std::string> target_columns(const std::string& stem, const Input& data, Index count);

/// `stem` before each class's name.
std::vector<std::string> class_columns(std::string_view stem, const Model& model);

/// The names of a classifier's functions. `decision_b_vs_a` is above 0 for the class b.
std::vector<std::string> decision_columns(const Model& model);

/// The names of any model's functions.
std::vector<std::string> function_names(const Model& model, const Input& data);

} // namespace mercer::cli
