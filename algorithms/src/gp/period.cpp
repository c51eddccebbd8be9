#include "gp/period.hpp"

#include <numbers>

namespace mercer::detail::gp {
namespace {

constexpr int trend_degree = 3;
/// Frequencies tried for each cycle more over the span, so that the best is never far out of phase.
constexpr int oversampling = 8;
constexpr int least_frequency = 2 * oversampling; ///< A cycle must show twice.
constexpr int highest_order = 6;

arma::vec without_trend(const arma::vec& t, arma::vec y) {
    std::vector<arma::vec> basis; // orthonormal polynomials
    for (int degree = 0; degree <= trend_degree; ++degree) {
        arma::vec next = arma::pow(t - 0.5, degree);
        for (const arma::vec& earlier : basis) {
            next -= arma::dot(next, earlier) * earlier;
        }
        basis.emplace_back(arma::normalise(next));
        y -= arma::dot(y, basis.back()) * basis.back();
    }
    return y;
}

/// Entry k is the power at k/oversampling cycles over the span, for positions `t` in [0, 1].
arma::vec periodogram(const arma::vec& t, const arma::vec& y, arma::uword size) {
    // Each frequency's terms are the last one's, turned a little further.
    const arma::vec angles = 2 * std::numbers::pi / oversampling * t;
    const arma::vec cosines = arma::cos(angles);
    const arma::vec sines = arma::sin(angles);
    arma::vec real = y;
    arma::vec imaginary(t.n_elem, arma::fill::zeros);
    arma::vec powers(size, arma::fill::zeros);
    for (arma::uword k = 1; k < size; ++k) {
        const arma::vec turned = real % cosines - imaginary % sines;
        imaginary = real % sines + imaginary % cosines;
        real = turned;
        powers[k] = std::pow(arma::accu(real), 2) + std::pow(arma::accu(imaginary), 2);
    }
    return powers;
}

/// The power at that frequency, if it stands far above that of the frequencies around it.
double distinct_power(const arma::vec& powers, double frequency) {
    const auto around = [&](double reach) {
        const double last = std::min(frequency + reach, static_cast<double>(powers.n_elem - 1));
        return arma::vec(powers.subvec(static_cast<arma::uword>(std::max(frequency - reach, 1.0)),
                                       static_cast<arma::uword>(last)));
    };
    const double power = around(1.5).max();
    return power > 15 * arma::median(around(5 * oversampling)) ? power : 0;
}

/// The highest peak may be a harmonic, as in a day with two rush hours. This gives its order: the
/// one whose fundamental's multiples hold the most power.
double harmonic_order(const arma::vec& powers, double peak) {
    double best = 1;
    double most = 0;
    for (int order = 1; order <= highest_order && peak / order >= least_frequency; ++order) {
        double total = 0;
        for (int multiple = 1; multiple <= 2 * order; ++multiple) {
            const double frequency = peak * multiple / order;
            total += frequency < static_cast<double>(powers.n_elem)
                         ? distinct_power(powers, frequency)
                         : 0;
        }
        if (total > 1.02 * most) {
            best = order;
            most = total;
        }
    }
    return best;
}

} // namespace

std::optional<double> strongest_period(const arma::vec& x, const arma::vec& y) {
    const arma::uword distinct = arma::vec(arma::unique(x)).n_elem;
    if (distinct < 12) {
        return {};
    }
    const double span = x.max() - x.min();
    const arma::vec t = (x - x.min()) / span;
    const arma::vec powers = periodogram(t, without_trend(t, y), oversampling * distinct / 2);
    const auto peak = static_cast<double>(least_frequency +
                                          powers.tail(powers.n_elem - least_frequency).index_max());
    return span * oversampling / peak * harmonic_order(powers, peak);
}

} // namespace mercer::detail::gp
