#include "gp/inference/mode.hpp"

#include <boost/math/special_functions/gamma.hpp>

namespace mercer::detail::gp {
namespace {

constexpr int most_newton_steps = 60;
constexpr int most_halvings = 40;
/// A flatter observation says nothing, and its pseudo-target would lose all its digits.
constexpr double least_curvature = 1e-10;

/// One target, with the logistic link for yes and no, and the logarithmic one for counts.
class ObservedTarget {
public:
    ObservedTarget(const Data& data, arma::uword target)
        : is_count_(data.likelihood == Likelihood::poisson), y_(data.y.col(target)),
          weights_(1 / data.shares),
          prior_mean_(data.prior_means.is_empty() ? 0 : data.prior_means[target]) {}

    /// The constant f that fits best, kept finite.
    double level() const {
        const double mean = (arma::dot(weights_, y_) + 0.5) / (arma::accu(weights_) + 1);
        return std::log(is_count_ ? mean : mean / (1 - mean)) - prior_mean_;
    }
    arma::vec first_guess() const {
        return is_count_ ? arma::vec(arma::log(y_ + 0.5) - prior_mean_)
                         : arma::vec(y_.n_elem, arma::fill::value(level()));
    }

    /// ½·fᵀK⁻¹f − log p(y|f), but for `constant`.
    double loss(const Latent& at) const {
        const arma::vec f = at.f + prior_mean_;
        const arma::vec cumulants =
            is_count_ ? arma::vec(arma::exp(f))
                      : arma::vec(arma::log1p(arma::exp(-arma::abs(f))) + (arma::abs(f) + f) / 2);
        return arma::dot(at.alpha, at.f - at.intercept) / 2 +
               arma::dot(weights_, cumulants - y_ % f);
    }
    double constant() const {
        double sum = 0;
        for (arma::uword i = 0; is_count_ && i < y_.n_elem; ++i) {
            sum += weights_[i] * boost::math::lgamma(y_[i] + 1);
        }
        return sum;
    }

    PseudoObservations near(const arma::vec& f) const {
        const arma::vec odds = arma::exp(arma::clamp(f + prior_mean_, -300, 300));
        const arma::vec means = is_count_ ? odds : arma::vec(odds / (1 + odds));
        const arma::vec variances = arma::clamp(is_count_ ? odds : arma::vec(means / (1 + odds)),
                                                least_curvature, arma::datum::inf);
        return {f + (y_ - means) / variances, weights_ % variances,
                is_count_ ? arma::vec(arma::ones(f.n_elem)) : arma::vec(1 - 2 * means)};
    }

private:
    bool is_count_;
    arma::vec y_;
    arma::vec weights_;
    double prior_mean_;
};

Latent halfway(const Latent& a, const Latent& b) {
    return {(a.alpha + b.alpha) / 2, (a.f + b.f) / 2, (a.intercept + b.intercept) / 2};
}

/// The chord method: more steps on the same curvatures, for as long as each is far shorter than the
/// last, whose squared length is given.
Latent follow_chords(const ObservedTarget& observed, Latent at, PseudoObservations held,
                     double length, double tolerance, const Smoother& again) {
    for (double loss = observed.loss(at); length > tolerance;) {
        const PseudoObservations own = observed.near(at.f);
        held.targets = at.f + (own.targets - at.f) % own.curvatures / held.curvatures;
        Latent next = again(held);
        const double next_length = arma::dot(held.curvatures, arma::square(next.f - at.f));
        const double next_loss = observed.loss(next);
        if (!(next_length < length / 2 && next_loss < loss + 1e-9)) {
            break;
        }
        at = std::move(next);
        loss = next_loss;
        length = next_length;
    }
    return at;
}

} // namespace

ModeFinder::ModeFinder(const Data& data) : data_(data), modes_(arma::size(data.y)) {
    for (arma::uword t = 0; t < modes_.n_cols; ++t) {
        modes_.col(t) = data.first_modes.is_empty() ? ObservedTarget(data, t).first_guess()
                                                    : arma::vec(data.first_modes.col(t));
    }
}

Mode ModeFinder::find(arma::uword target, const Smoother& smooth, const Smoother& again) {
    const ObservedTarget observed(data_, target);
    const double level = data_.has_intercept ? observed.level() : 0;
    // The start's own loss is not known under a new kernel, so the first step must beat a constant.
    Latent best{arma::zeros(data_.size()), level * arma::ones(data_.size()), level};
    double least_loss = observed.loss(best);
    arma::vec at = modes_.col(target);
    for (int step = 1;; ++step) {
        PseudoObservations seen = observed.near(at);
        Latent next = smooth(seen);
        const double length = arma::dot(seen.curvatures, arma::square(next.f - at));
        const bool is_found = length < data_.mode_tolerance;
        const double allowed = least_loss + 1e-9 + 1e-12 * std::abs(least_loss);
        int halvings = 0;
        for (; halvings < most_halvings && !(observed.loss(next) <= allowed); ++halvings) {
            next = halfway(next, best);
        }
        if (again && halvings == 0) {
            next =
                follow_chords(observed, std::move(next), seen, length, data_.mode_tolerance, again);
        }
        const double loss = observed.loss(next);
        require_decomposable(std::isfinite(loss));
        // Where rounding in the solve hides the rest of the way, no step gains anything.
        const bool is_stuck = step > 1 && halvings > 0 && least_loss - loss < 1e-9;
        best = std::move(next);
        least_loss = loss;
        at = best.f;
        if (is_found || is_stuck || step == most_newton_steps) {
            modes_.col(target) = at;
            return {std::move(best), std::move(seen), -loss - observed.constant(),
                    step < most_newton_steps};
        }
    }
}

void ModeFinder::record(arma::uword target, const Mode& mode, Evaluation& result) const {
    result.intercepts.resize(modes_.n_cols);
    result.noises.resize(arma::size(modes_));
    result.modes.resize(arma::size(modes_));
    result.modes.col(target) = mode.latent.f;
    result.intercepts[target] = mode.latent.intercept;
    result.noises.col(target) = 1 / mode.seen.curvatures;
    result.value += mode.value;
    result.is_solved &= mode.is_found;
}

} // namespace mercer::detail::gp
