// Both maps expand Σₘ aₘ·(x·z)^m. By the multinomial theorem, the monomial with exponents e has the
// weight √(aₘ·m!/Πeⱼ!).

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>
#include <mercer/kernels/feature_maps.hpp>

#include <armadillo>

namespace mercer {

namespace {

double log_factorial(Index n) {
    int sign = 0; // std::lgamma would write this to a global
    return lgamma_r(static_cast<double>(n) + 1, &sign);
}

/// The features that appear, rising, with their exponents.
using Monomial = std::vector<std::pair<Index, Index>>;

Index highest_exponent(const Monomial& monomial) {
    return monomial.empty() ? 0
                            : std::ranges::max(monomial, {}, &Monomial::value_type::second).second;
}

void list_monomials(Index first, Index features, Index degree, Monomial& start,
                    std::vector<Monomial>& out) {
    if (degree == 0) {
        out.push_back(start);
        return;
    }
    for (Index j = first; j < features; ++j) {
        for (Index exponent = degree; exponent >= (j + 1 < features ? 1 : degree); --exponent) {
            start.emplace_back(j, exponent);
            list_monomials(j + 1, features, degree - exponent, start, out);
            start.pop_back();
        }
    }
}

/// `log_weight(m)` is log(aₘ·m!), for the degrees from `lowest` to `highest`.
arma::mat expand(const Samples& samples, Index lowest, Index highest,
                 const std::function<double(Index)>& log_weight) {
    const Index features = detail::Vectors(samples).width();
    const Index free = lowest == 0 ? features : std::max<Index>(features - 1, 0);
    const double count = std::round(
        std::exp(log_factorial(free + highest) - log_factorial(free) - log_factorial(highest)));
    if (count > 1e6 || count * static_cast<double>(samples.size()) > 0x1p31) {
        detail::fail(
            "the map has {:.3g} features for {} samples, but the limits are a million features "
            "and 2^31 entries: use the kernel itself",
            count, samples.size());
    }
    const arma::mat x = samples.to_matrix();
    arma::mat result(x.n_rows, static_cast<arma::uword>(count), arma::fill::zeros);
    arma::uword column = 0;
    for (Index degree = lowest; degree <= highest; ++degree) {
        std::vector<Monomial> monomials;
        Monomial start;
        list_monomials(0, features, degree, start, monomials);
        std::ranges::stable_sort(monomials, {}, highest_exponent);
        for (const Monomial& monomial : monomials) {
            double log_square = log_weight(degree);
            arma::vec values(x.n_rows, arma::fill::ones);
            for (const auto& [j, exponent] : monomial) {
                log_square -= log_factorial(exponent);
                values %= arma::pow(x.col(j), static_cast<double>(exponent));
            }
            result.col(column++) = std::exp(log_square / 2) * values;
        }
    }
    if (!result.is_finite()) {
        detail::fail("the features of degree {} overflow double precision: rescale the samples",
                     highest);
    }
    return result;
}

} // namespace

arma::mat polynomial_features(const Samples& x, const PolynomialOptions& options) {
    polynomial(options); // checks them
    detail::require_non_negative("coef0", options.coef0);
    const Index p = options.degree;
    // aₘ = p!/(m!(p − m)!) · γ^m · coef0^(p − m)
    return expand(x, options.coef0 == 0 ? p : 0, p, [&](Index m) {
        return log_factorial(p) - log_factorial(p - m) +
               static_cast<double>(m) * std::log(options.gamma) +
               (m < p ? static_cast<double>(p - m) * std::log(options.coef0) : 0);
    });
}

arma::mat rbf_features(const Samples& x, const RbfFeatureOptions& options) {
    detail::require_positive("gamma", options.gamma);
    detail::require_non_negative("degree", static_cast<double>(options.degree));
    // aₘ = (2γ)^m / m!
    arma::mat result = expand(x, 0, options.degree, [&](Index m) {
        return static_cast<double>(m) * std::log(2 * options.gamma);
    });
    result.each_col() %= arma::exp(-options.gamma * arma::sum(arma::square(x.to_matrix()), 1));
    return result;
}

} // namespace mercer
