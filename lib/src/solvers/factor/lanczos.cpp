// A log determinant from products alone (Gardner and others, 2018). Conjugate gradients solve for
// the right-hand sides and some random probes together. Their coefficients are those of Lanczos's
// process, which gives the determinant, and the probes' solutions stand in for the inverse.

#include "solvers/factor/iteration.hpp"

#include <fmt/format.h>

namespace mercer::detail {
namespace {

/// e₁ᵀ·log(T)·e₁ for Lanczos's matrix T, from a column's step lengths and kept parts. As
/// log x = ∫ (1/(1 + t) − 1/(x + t)) dt, it needs only e₁ᵀ(T + t)⁻¹e₁, which is a continued
/// fraction.
double log_quadrature(const std::vector<double>& lengths, const std::vector<double>& kept) {
    const auto size = std::ranges::find(lengths, 0.0) - lengths.begin();
    constexpr double step = 0.5; // in log t, where the trapezoid rule is exact to rounding
    double sum = 0;
    for (int node = -100; node <= 120 && size > 0; ++node) {
        const double t = std::exp(step * node);
        double pivot = arma::datum::inf;
        for (auto j = size - 1; j >= 0; --j) {
            pivot = t + 1 / lengths[j] + (j > 0 ? kept[j - 1] / lengths[j - 1] : 0) -
                    kept[j] / (lengths[j] * lengths[j]) / pivot;
        }
        sum += step * t * (1 / (1 + t) - 1 / pivot);
    }
    return sum;
}

} // namespace

Factorization::Estimate Factorization::estimate(const arma::mat& b, Index probes,
                                                std::uint64_t seed, bool is_final,
                                                const Run& whole) const {
    const Run run = rest_of(whole);
    const Woodbury& preconditioner = iteration_->preconditioner();
    const auto n = static_cast<double>(system_.size());
    const arma::mat draws = preconditioner.draw(probes, seed, run);
    const arma::mat sides = arma::join_rows(system_.right_side(b), draws);

    // No check in double can correct the coefficients. Rough products lower the log determinant by
    // about n·roughness²/32, which must be under half a nat.
    const std::optional<double> roughness = iteration_->roughness();
    const bool is_rough = roughness && n * *roughness * *roughness < 16;
    std::vector<std::vector<double>> lengths(sides.n_cols);
    std::vector<std::vector<double>> kept(sides.n_cols);
    const LinearSystem operations{
        .apply =
            [&](const arma::mat& u) {
                const arma::mat x = system_.solution(u);
                return system_.times(u, is_rough
                                            ? iteration_->rough_product(x, run)
                                            : iteration_->gram().multiply(x, Precision::f64, run));
            },
        .precondition = [&](const arma::mat& r) { return preconditioner.solve(r, run); },
        .observe =
            [&](const arma::rowvec& length, const arma::rowvec& part) {
                for (arma::uword j = 0; j < sides.n_cols; ++j) {
                    lengths[j].push_back(length[j]);
                    kept[j].push_back(part[j]);
                }
            }};
    Summary summary;
    const CgTest is_done = [&](const arma::mat&, const arma::rowvec& size) {
        run.check();
        // r·P⁻¹r is about the error in a log likelihood.
        return size.max() <= 1e-6 * n || summary.iterations >= default_linear_iterations;
    };
    arma::mat u(arma::size(sides), arma::fill::zeros);
    if (!conjugate_gradients(operations, sides, u, summary.iterations, is_done)) {
        plan_.refuse_indefinite();
    }
    summary.converged = summary.iterations < default_linear_iterations;

    // For each probe z, the mean logarithm of P⁻¹M along P^(−½)·z.
    arma::vec logs(probes);
    for (Index p = 0; p < probes; ++p) {
        logs[p] = log_quadrature(lengths[b.n_cols + p], kept[b.n_cols + p]);
    }
    // M⁻¹ is the mean of (M⁻¹z)·(P⁻¹z)ᵀ.
    Estimate result{.x = system_.solution(u.head_cols(b.n_cols)),
                    .log_determinant = {system_.log_determinant_change() +
                                            preconditioner.log_determinant() + n * arma::mean(logs),
                                        n * arma::stddev(logs) / std::sqrt(probes)},
                    .left = system_.solution(u.tail_cols(probes)),
                    .right = system_.solution(preconditioner.solve(draws, run)) /
                             static_cast<double>(probes),
                    .summary = summary};
    result.summary.method =
        fmt::format("conjugate gradients on {} probes, preconditioned at rank {}", probes,
                    preconditioner.rank());
    if (is_final) {
        Solution refined = refine(b, u.head_cols(b.n_cols), whole);
        run.check();
        result.x = std::move(refined.x);
        result.summary.iterations += refined.summary.iterations;
        result.summary.converged &= refined.summary.converged;
    }
    return result;
}

} // namespace mercer::detail
