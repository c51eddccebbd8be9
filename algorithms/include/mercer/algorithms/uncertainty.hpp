#pragma once

#include <armadillo>

namespace mercer {

/// A regression's error bars. Each matrix has a row for each sample and a column for each target.
struct Uncertainty {
    arma::Mat<double> variances;  ///< Of the fitted function f(x) + b.
    arma::Mat<double> deviations; ///< Of a new observation of weight 1, with its noise.
};

} // namespace mercer
