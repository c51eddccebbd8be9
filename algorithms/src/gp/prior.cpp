#include "gp/prior.hpp"

#include <numbers>

namespace mercer::detail::gp {
namespace {

/// Two typical samples are √2 times a typical length apart, and the prior expects that length.
constexpr double expected_log_length = std::numbers::ln2 / 2;
constexpr double shared_length_variance = 1.5 * 1.5;
constexpr double own_length_variance = 1;
constexpr double expected_noise_ratio = 0.05;
constexpr double noise_ratio_variance = 3.0 * 3.0;

} // namespace

Prior::Prior(const ParameterSpace& space, Index rows, bool is_wanted) : space_(space) {
    const double rows_each = static_cast<double>(rows) / static_cast<double>(space.size());
    weight_ = is_wanted ? std::pow(std::clamp((10 - rows_each) / 8, 0.0, 1.0), 2) : 0;
}

double Prior::log_density(const arma::vec& point, arma::vec* gradient) const {
    if (!has_weight()) {
        return 0;
    }
    double squares = 0;
    arma::vec pulls(point.n_elem, arma::fill::zeros); // the gradient of half the squares
    for (const Indices& group : space_.length_groups()) {
        // The covariance is own·I + shared·11ᵀ, whose inverse is by Sherman and Morrison.
        const arma::uvec at = to_uvec(group);
        const arma::vec powers = space_.length_powers()(at);
        const arma::vec offsets = point(at) / powers - expected_log_length;
        const auto count = static_cast<double>(group.size());
        const double shared = shared_length_variance * arma::accu(offsets) /
                              (own_length_variance + count * shared_length_variance);
        const arma::vec solved = (offsets - shared) / own_length_variance;
        squares += arma::dot(offsets, solved);
        pulls(at) = solved / powers;
    }
    if (space_.learns_noise()) {
        const arma::uvec& multiples = space_.multiples();
        const arma::vec sizes = arma::exp(point(multiples));
        const double variance = sizes.is_empty() ? 1 : arma::mean(sizes);
        const double offset =
            point.back() + std::log(typical_noise_share / variance / expected_noise_ratio);
        squares += offset * offset / noise_ratio_variance;
        pulls.back() = offset / noise_ratio_variance;
        pulls(multiples) = -pulls.back() * sizes / arma::accu(sizes);
    }
    if (gradient != nullptr) {
        *gradient -= weight_ * pulls;
    }
    return -weight_ * squares / 2;
}

double Prior::degrees_of_freedom(Index rows) const {
    const auto count = static_cast<double>(rows);
    const double used = 2.5 + static_cast<double>(space_.size()) / 4;
    return std::max(count - weight_ * used, count / 3);
}

} // namespace mercer::detail::gp
