#pragma once

#include <mercer/algorithms/uncertainty.hpp>

#include <optional>
#include <string>
#include <vector>

namespace mercer::detail {

using NamedScores = std::vector<std::pair<std::string, double>>;

/// Throws OptionError unless an interval can hold that part of the observations.
void require_interval_part(double part);

/// Predictions of quantities beside the truth, with a column for each target.
struct PredictedQuantities {
    arma::mat truth;
    arma::mat means;
    arma::mat deviations = {}; ///< With `interval`, empty if there are no error bars.
    PredictionInterval interval = {};

    PredictedQuantities part(const arma::uvec& rows, const arma::uvec& targets) const;
    /// `rmse`, `r2`, `mae` and `baseline`, and with error bars `nll` and `coverage`. R² is the mean
    /// of the targets' own, so that a large target hides no small one.
    NamedScores scores() const;
};

} // namespace mercer::detail
