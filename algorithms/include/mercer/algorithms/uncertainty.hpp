#pragma once

#include <armadillo>

#include <functional>

namespace mercer {

/// Bounds on new observations, with a row for each sample and a column for each target.
struct PredictionInterval {
    arma::Mat<double> lower; ///< As many observations fall under it
    arma::Mat<double> upper; ///< as over this.
};

/// A regression's error bars. Each matrix has a row for each sample and a column for each target.
struct Uncertainty {
    arma::Mat<double> variances;  ///< Of the fitted function f(x) + b.
    arma::Mat<double> deviations; ///< Of a new observation of weight 1, with its noise.
    /// The values that new observations fall under with some probability. It is given only if their
    /// law is not normal.
    std::function<arma::Mat<double>(double probability)> quantiles = {};

    /// The bounds that hold `part` of new observations, where the model predicts `means`. Throws
    /// OptionError unless the part is between 0 and 1.
    PredictionInterval interval(const arma::Mat<double>& means, double part = 0.95) const;
};

} // namespace mercer
