#pragma once

#include "report.hpp"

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

} // namespace mercer::cli
