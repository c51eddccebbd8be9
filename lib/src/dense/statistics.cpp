#include <mercer/detail/dense/statistics.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

namespace mercer::detail {

double power_of_two_near(double value) {
    return value > 0 ? std::exp2(std::round(std::log2(value))) : 1;
}

double target_scale(std::span<const double> targets) {
    const arma::vec y(targets.data(), targets.size());
    const double largest = arma::abs(y).max();
    return is_rounding_noise(y.max() - y.min(), largest)
               ? 1
               : power_of_two_near(largest * arma::stddev(y / largest));
}

double robust_deviation(std::span<const double> targets) {
    const arma::vec ends =
        arma::quantile(arma::vec(targets.data(), targets.size()), arma::vec{0.1, 0.9});
    const double range = ends[1] - ends[0];
    return is_rounding_noise(range, arma::abs(ends).max()) ? target_scale(targets) : range / 2.563;
}

} // namespace mercer::detail
