#pragma once

#include <span>

/// The sizes by which solvers and defaults become independent of their targets' units.
namespace mercer::detail {

/// 1 unless `value` is above 0.
double power_of_two_near(double value);
/// The power of two near the targets' standard deviation; 1 if they are constant.
double target_scale(std::span<const double> targets);

/// The targets' standard deviation if they were normal, from their 10th and 90th percentiles, which
/// a few wild ones cannot move. Where those are equal, it is `target_scale`.
double robust_deviation(std::span<const double> targets);

} // namespace mercer::detail
