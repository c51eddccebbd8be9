#pragma once

#include "support/support.hpp"

namespace mercer::test {

/// A Gaussian process written the obvious way. The intercept is a constant of huge variance, taken
/// to its limit.
struct PlainProcess {
    PlainProcess(const arma::mat& k, const arma::vec& noises, const arma::mat& y,
                 bool with_intercept)
        : inverse(arma::inv(arma::mat(k + arma::diagmat(noises)))), has_intercept(with_intercept),
          b(arma::sum(inverse * y) / arma::accu(inverse) * (with_intercept ? 1 : 0)),
          alpha(inverse * (y.each_row() - b)),
          likelihood(-arma::accu((y.each_row() - b) % alpha) / 2 +
                     static_cast<double>(y.n_cols) / 2 *
                         (arma::log_det(inverse).real() -
                          static_cast<double>(y.n_rows) * std::log(2 * arma::datum::pi))) {}

    /// `cross` has a row for each new sample.
    arma::mat mean(const arma::mat& cross) const { return (cross * alpha).eval().each_row() + b; }
    arma::mat covariance(const arma::mat& cross, const arma::mat& own) const {
        const arma::vec unmet = (1 - arma::sum(cross * inverse, 1)) * (has_intercept ? 1 : 0);
        return own - cross * inverse * cross.t() + unmet * unmet.t() / arma::accu(inverse);
    }

    arma::mat inverse;
    bool has_intercept;
    arma::rowvec b;
    arma::mat alpha;
    double likelihood;
};

/// A smooth function of the first two features, with noise of deviation 0.1.
struct Hills {
    Hills(std::uint64_t seed, Index size, Index features)
        : x(Random(seed).normal(size, features)), samples(Samples::rows(x)),
          y(3 + arma::sin(2 * x.col(0)) + 0.5 * arma::cos(x.col(1)) +
            0.1 * Random(seed + 1000).normal(size, 1)) {}
    double rmse(const Model& model) const {
        return arma::norm(model.predict(samples) - y) / std::sqrt(y.n_elem);
    }

    arma::mat x;
    Samples samples;
    arma::vec y;
};

} // namespace mercer::test
