#pragma once

#include <armadillo>

namespace mercer::detail::automatic {

/// A target as it is, or the square root or the logarithm of (y + shift)/scale.
struct PowerTransform {
    double power = 1; ///< 1, ½ or 0.
    double shift = 0;
    double scale = 1;
    /// What the inverse is multiplied by to give a mean, since the mean of y is not the inverse of
    /// the transform's mean (Duan's smearing).
    double smearing = 1;

    /// Those that suit some targets: all three if none is negative. The first is the identity.
    static std::vector<PowerTransform> candidates(const arma::vec& y) {
        const arma::vec positive = y(arma::find(y > 0));
        if (y.min() < 0 || y.min() == y.max()) {
            return {{}};
        }
        const double shift =
            y.min() > 0 ? 0 : arma::vec(arma::sort(positive))[positive.n_elem / 10];
        const double scale = arma::median(positive);
        return {{}, {0.5, 0, scale}, {0, shift, scale}};
    }

    arma::vec operator()(const arma::vec& y) const {
        const arma::vec ratios = (y + shift) / scale;
        return power == 1 ? y : power > 0 ? arma::vec(arma::sqrt(ratios)) : arma::log(ratios);
    }
    /// The sum of the logarithms of the slopes, by which transforms' likelihoods are compared. At 0
    /// a root's slope has no limit, so it is taken a little above.
    double log_jacobian(const arma::vec& y) const {
        const arma::vec ratios =
            arma::clamp((y + shift) / scale, power > 0 ? 0.05 : 0, arma::datum::inf);
        const double factor = (power > 0 ? power : 1) / scale;
        return power == 1 ? 0 : arma::accu(std::log(factor) + (power - 1) * arma::log(ratios));
    }
    arma::vec inverse(const arma::vec& f) const {
        if (power == 1) {
            return f;
        }
        const arma::vec ratios = power > 0 ? arma::vec(arma::square(arma::clamp(f, 0, 1e100)))
                                           : arma::exp(arma::clamp(f, -200, 200));
        return scale * ratios - shift;
    }
    arma::vec mean(const arma::vec& f) const {
        return power == 1
                   ? f
                   : arma::clamp(smearing * (inverse(f) + shift) - shift, 0, arma::datum::inf);
    }
    /// The same transform, with the smearing that makes the means of `f` add up as `y` does.
    PowerTransform smeared(const arma::vec& f, const arma::vec& y) const {
        const double ratio = arma::accu(y + shift) / arma::accu(inverse(f) + shift);
        return {power, shift, scale, power < 1 && std::isnormal(ratio) ? ratio : 1};
    }
};

} // namespace mercer::detail::automatic
