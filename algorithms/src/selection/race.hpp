#pragma once

#include "selection/scoring.hpp"

namespace mercer::detail {

/// A search of a default grid gives up the candidates that are far behind after each of its first
/// few folds.
inline constexpr Index racing_folds = 2;

/// Whether the first folds are enough to tell a hopeless candidate by that metric.
bool can_race(Metric metric, const std::vector<Fold>& folds);

/// For each column of `scores`, which has a row for each fold so far: whether it is far behind the
/// leader in all of them. One with a NaN is not.
std::vector<bool> find_hopeless(const arma::mat& scores, Metric metric,
                                const std::vector<Fold>& folds);

} // namespace mercer::detail
