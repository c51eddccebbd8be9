#include "svm/calibration.hpp"

#include <mercer/detail/dense/blas.hpp>

#include <armadillo>

namespace mercer::detail::svm {

std::array<double, 2> fit_sigmoid(std::span<const double> values, std::span<const double> is_second,
                                  std::span<const double> weights) {
    const arma::vec w(weights.data(), weights.size());
    const arma::vec y(is_second.data(), is_second.size());
    const double seconds = arma::dot(w, y);
    const double firsts = arma::accu(w) - seconds;
    const arma::vec target = y * ((seconds + 1) / (seconds + 2)) + (1 - y) / (firsts + 2);
    const double mean = arma::dot(w, target) / arma::accu(w);
    const std::array flat = {0.0, std::log(mean / (1 - mean))};

    const arma::vec f(values.data(), values.size());
    const auto loss = [&](const std::array<double, 2>& line) {
        const arma::vec z = line[0] * f + line[1];
        return arma::dot(w, arma::clamp(z, 0, arma::datum::inf) +
                                arma::log1p(arma::exp(-arma::abs(z))) - target % z);
    };
    std::array line = flat;
    double current = loss(line);
    for (int iteration = 0; iteration < 100; ++iteration) {
        const arma::vec p = 1 / (1 + arma::exp(-(line[0] * f + line[1])));
        const arma::vec error = w % (p - target);
        const arma::vec curvature = w % p % (1 - p);
        const double ff = arma::dot(curvature, arma::square(f)) * (1 + 1e-9) + 1e-12;
        const double fb = arma::dot(curvature, f);
        const double bb = arma::accu(curvature) + 1e-12;
        const double gf = arma::dot(error, f);
        const double gb = arma::accu(error);
        const std::array step = {(fb * gb - bb * gf) / (ff * bb - fb * fb),
                                 (fb * gf - ff * gb) / (ff * bb - fb * fb)};
        const double before = current;
        for (double t = 1; t > 1e-9 && current == before; t /= 2) {
            const std::array next = {line[0] + t * step[0], line[1] + t * step[1]};
            if (const double value = loss(next); value < before) {
                current = value;
                line = next;
            }
        }
        if (before - current <= 1e-12 * before) {
            break;
        }
    }
    return line[0] > 0 ? line : flat;
}

void couple(std::span<const double> sigmoids, std::span<const double> values,
            std::span<double> out) {
    // Minimises Σ (rⱼᵢ·pᵢ − rᵢⱼ·pⱼ)² = pᵀQp subject to Σp = 1.
    const arma::uword classes = out.size();
    arma::mat q(classes, classes, arma::fill::zeros);
    std::size_t pair = 0;
    for (arma::uword a = 0; a < classes; ++a) {
        for (arma::uword b = a + 1; b < classes; ++b, ++pair) {
            const double z = sigmoids[2 * pair] * values[pair] + sigmoids[2 * pair + 1];
            const double second = std::clamp(1 / (1 + std::exp(-z)), 1e-7, 1 - 1e-7);
            if (classes == 2) {
                out[0] = 1 - second;
                out[1] = second;
                return;
            }
            q.at(a, a) += second * second;
            q.at(b, b) += (1 - second) * (1 - second);
            q.at(a, b) = q.at(b, a) = -second * (1 - second);
        }
    }
    // Adding 1 throughout changes nothing where Σp = 1, and makes Q definite.
    const blas::Turn turn;
    arma::vec p = arma::solve(q + 1, arma::ones(classes), arma::solve_opts::fast);
    p.clamp(0, arma::datum::inf);
    std::ranges::copy(arma::vec(p / arma::accu(p)), out.begin());
}

} // namespace mercer::detail::svm
