// Each law is that of a sum of two variables. The trapezoidal rule integrates over the narrower
// one, so that the integrand is smooth, and its error falls exponentially with the step.

#include "gp/predictive.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <numbers>

namespace mercer::detail::gp {
namespace {

/// The mean of `value` on a grid from −reach to reach, under the weights `density`.
template <typename Density, typename Value>
double grid_mean(double reach, double step, const Density& density, const Value& value) {
    double sum = 0;
    double total = 0;
    for (auto k = static_cast<int>(-reach / step); k * step <= reach; ++k) {
        const double weight = density(k * step);
        sum += weight * value(k * step);
        total += weight;
    }
    return sum / total;
}

double normal_weight(double z) { return std::exp(-z * z / 2); }
double logistic_weight(double t) { return 1 / (1 + std::cosh(t)); }
double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// `grid_mean` of tensors. `value` gets the grid, which must lie along the last axis of its result.
template <typename Value>
onnx::Tensor grid_mean_in_onnx(double reach, double step, double (*density)(double),
                               const Value& value) {
    const arma::vec grid = arma::regspace(-reach, step, reach);
    const arma::vec weights = arma::normalise(arma::vec(grid).transform(density), 1);
    return onnx::without_axis(
        onnx::matrix_product(value(onnx::reals({grid.begin(), grid.end()})), onnx::matrix(weights)),
        -1);
}

/// P(count ≤ k). That is P(f < log G), where G is a gamma variable of the shape k + 1.
double count_cdf(double k, double mean, double deviation) {
    const double shape = k + 1;
    const double width = 1 / std::sqrt(shape); // about the deviation of log G
    if (deviation < width) {
        using Quick = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
        return grid_mean(4.5, 0.9, normal_weight, [&](double z) {
            return boost::math::gamma_q(shape, std::exp(std::min(mean + deviation * z, 700.0)),
                                        Quick());
        });
    }
    return grid_mean(
        (5 + 6 * width) * width, 0.7 * width,
        [&](double u) { return std::exp(shape * (u - std::expm1(u))); },
        [&](double u) { return normal_cdf((std::log(shape) + u - mean) / deviation); });
}

/// The least count that has at least that probability at or under it.
double count_quantile(double probability, double mean, double deviation) {
    const double z = std::numbers::sqrt2 * boost::math::erf_inv(2 * probability - 1);
    const double rate = std::exp(mean + deviation * z);
    if (!(rate < 1e8)) { // the count is then its rate, give or take a little
        return std::round(std::exp(mean + z * std::sqrt(deviation * deviation + 1 / rate)));
    }
    const auto holds = [&](double k) {
        return k >= 0 && count_cdf(k, mean, deviation) >= probability;
    };
    double low = std::floor(rate) - 1;
    double high = low + 1;
    for (double stride = 1; holds(low) || !holds(high); stride *= 2) {
        if (holds(low)) {
            high = low;
            low = std::max(low - stride, -1.0);
        } else {
            low = high;
            high += stride;
        }
        if (stride > 1e12) {
            break;
        }
    }
    while (high - low > 1) {
        const double middle = std::floor((low + high) / 2);
        (holds(middle) ? high : low) = middle;
    }
    return high;
}

} // namespace

double mean_probability(double mean, double variance) {
    const double deviation = std::sqrt(variance);
    if (deviation < 1.5) {
        return grid_mean(8, 0.5, normal_weight,
                         [&](double z) { return 1 / (1 + std::exp(-mean - deviation * z)); });
    }
    return grid_mean(30, 0.75, logistic_weight,
                     [&](double t) { return normal_cdf((mean - t) / deviation); });
}

onnx::Tensor mean_probability_in_onnx(const onnx::Tensor& means, const onnx::Tensor& variances) {
    using onnx::Tensor;
    const Tensor deviations = onnx::sqrt(variances);
    const Tensor mean = onnx::with_axis(means, -1);
    const Tensor deviation = onnx::with_axis(deviations, -1);
    const Tensor if_narrow = grid_mean_in_onnx(8, 0.5, normal_weight, [&](const Tensor& z) {
        return onnx::logistic(mean + deviation * z);
    });
    const Tensor if_wide = grid_mean_in_onnx(30, 0.75, logistic_weight, [&](const Tensor& t) {
        return onnx::normal_cdf((mean - t) / onnx::max(deviation, 1.5));
    });
    return onnx::where(deviations < 1.5, if_narrow, if_wide);
}

arma::mat mean_probabilities(arma::mat means, arma::mat variances, const Run& run) {
    if (means.n_cols == 1) {
        means = arma::join_rows(-means, means);
        variances = arma::repmat(variances, 1, 2);
    }
    run.parallel(
        static_cast<Index>(means.n_cols), 2e3 * static_cast<double>(means.n_rows), [&](Index k) {
            for (arma::uword i = 0; i < means.n_rows; ++i) {
                means.at(i, k) = mean_probability(means.at(i, k), variances.at(i, k)) + 1e-300;
            }
        });
    return arma::normalise(means, 1, 1);
}

arma::mat mean_counts(const arma::mat& means, const arma::mat& variances) {
    return arma::exp(means + arma::clamp(variances, 0, most_log_rate_variance) / 2);
}

Uncertainty count_uncertainty(const arma::mat& means, const arma::mat& variances) {
    const arma::mat rates = mean_counts(means, variances);
    const auto quantiles = [means, variances](double probability) {
        arma::mat result(arma::size(means));
        for (arma::uword k = 0; k < result.n_elem; ++k) {
            result[k] = count_quantile(probability, means[k], std::sqrt(variances[k]));
        }
        return result;
    };
    const arma::mat excess = arma::expm1(arma::clamp(variances, 0, most_log_rate_variance));
    return {variances, arma::sqrt(rates + arma::square(rates) % excess), quantiles};
}

} // namespace mercer::detail::gp
