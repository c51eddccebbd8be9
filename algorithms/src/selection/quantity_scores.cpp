#include <mercer/detail/learners.hpp>
#include <mercer/detail/quantity_scores.hpp>
#include <mercer/detail/require.hpp>

#include <boost/math/special_functions/erf.hpp>

#include <numbers>

namespace mercer {

PredictionInterval Uncertainty::interval(const arma::mat& means, double part) const {
    detail::require_interval_part(part);
    if (quantiles) {
        return {quantiles((1 - part) / 2), quantiles((1 + part) / 2)};
    }
    if (arma::size(means) != arma::size(deviations)) {
        detail::fail("there are {} means for {} deviations", means.n_elem, deviations.n_elem);
    }
    const double reach = std::numbers::sqrt2 * boost::math::erf_inv(part);
    return {means - reach * deviations, means + reach * deviations};
}

namespace detail {

void require_interval_part(double part) {
    if (!(part > 0 && part < 1)) {
        fail<OptionError>("the interval is {}, but must be between 0 and 1, such as 0.95", part);
    }
}

PredictedQuantities PredictedQuantities::part(const arma::uvec& rows,
                                              const arma::uvec& targets) const {
    const auto pick = [&](const arma::mat& all) {
        return all.is_empty() ? all : arma::mat(all(rows, targets));
    };
    return {
        pick(truth), pick(means), pick(deviations), {pick(interval.lower), pick(interval.upper)}};
}

NamedScores PredictedQuantities::scores() const {
    const arma::rowvec errors = arma::mean(arma::square(means - truth), 0);
    const arma::rowvec variances = arma::var(truth, 1, 0);
    arma::rowvec explained(errors.n_elem);
    std::ranges::transform(errors, variances, explained.begin(), r_squared);
    NamedScores result = {{"rmse", std::sqrt(arma::mean(errors))},
                          {"r2", arma::mean(explained)},
                          {"mae", arma::mean(arma::vectorise(arma::abs(means - truth)))},
                          {"baseline", std::sqrt(arma::mean(variances))}};
    if (!deviations.is_empty()) {
        const arma::vec standardised = arma::vectorise((truth - means) / deviations);
        const auto held = arma::accu(truth >= interval.lower && truth <= interval.upper);
        result.emplace_back("nll", arma::mean(arma::square(standardised)) / 2 +
                                       arma::mean(arma::log(arma::vectorise(deviations))) +
                                       std::log(2 * std::numbers::pi) / 2);
        result.emplace_back("coverage",
                            static_cast<double>(held) / static_cast<double>(truth.n_elem));
    }
    return result;
}

} // namespace detail
} // namespace mercer
