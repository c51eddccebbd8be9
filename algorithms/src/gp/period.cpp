#include "gp/period.hpp"

#include <numbers>

namespace mercer::detail::gp {
namespace {

constexpr int trend_degree = 3;
/// Frequencies tried for each cycle more over the span, so that the best is never far out of phase.
constexpr int oversampling = 8;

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

} // namespace

std::optional<double> strongest_period(const arma::vec& x, const arma::vec& y) {
    const auto distinct = static_cast<int>(arma::vec(arma::unique(x)).n_elem);
    if (distinct < 12) {
        return {};
    }
    const double span = x.max() - x.min();
    const arma::vec t = (x - x.min()) / span;
    // Each frequency's terms are the last one's, turned a little further.
    const arma::vec angles = 2 * std::numbers::pi / oversampling * t;
    const arma::vec cosines = arma::cos(angles);
    const arma::vec sines = arma::sin(angles);
    arma::vec real = without_trend(t, y);
    arma::vec imaginary(t.n_elem, arma::fill::zeros);
    double highest = 0;
    std::optional<double> period;
    for (int step = 1; step < oversampling * distinct / 2; ++step) {
        const arma::vec turned = real % cosines - imaginary % sines;
        imaginary = real % sines + imaginary % cosines;
        real = turned;
        const double amplitude = std::hypot(arma::accu(real), arma::accu(imaginary));
        if (step >= 2 * oversampling && amplitude > highest) {
            highest = amplitude;
            period = span * oversampling / step;
        }
    }
    return period;
}

} // namespace mercer::detail::gp
