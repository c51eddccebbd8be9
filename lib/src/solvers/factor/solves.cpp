// What a Factorization gives, by whichever method it has.

#include "solvers/factor/iteration.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// As many as the memory allows, between these.
constexpr Index least_probes = 4;
constexpr Index most_probes = 32;

arma::rowvec column_norms(const arma::mat& a) { return arma::sqrt(arma::sum(arma::square(a), 0)); }

} // namespace

arma::mat Factorization::divide(arma::mat r, const Run& run) const {
    if (spectrum_) {
        const arma::mat parts =
            transposed_times(spectrum_->vectors, r, run).each_col() / spectrum_->values;
        return times(spectrum_->vectors, parts, run);
    }
    cholesky_->forward_substitute(r, run);
    cholesky_->back_substitute(r, run);
    return r;
}

Factorization::Solution Factorization::refine(const arma::mat& b, arma::mat u,
                                              const Run& whole) const {
    const Run run = rest_of(whole);
    const GramNode& gram = iteration_ ? iteration_->gram() : impl(system_.gram);
    const arma::mat side = system_.right_side(b);
    const arma::rowvec sizes = column_norms(side) + 1e-300;
    Solution result{.product = arma::zeros(arma::size(b))};
    const auto product = [&](const arma::mat& v) {
        return gram.multiply(system_.solution(v), Precision::f64, run);
    };
    // Rough products move the residual by their roughness times the fit's errors, which no score
    // shows.
    const bool trusts_rough = plan_.use == FactorPlan::Use::trials && iteration_ &&
                              iteration_->roughness().value_or(1) < trial_closeness;
    RefinedSystem operations{
        .exact = {[&](const arma::mat& v) { return system_.times(v, product(v)); },
                  [&](const arma::mat& r) {
                      return system_.project(iteration_ ? iteration_->preconditioner().solve(r, run)
                                                        : divide(r, run));
                  }},
        .residual =
            [&](const arma::mat& v) {
                result.product =
                    trusts_rough ? iteration_->rough_product(system_.solution(v), run) : product(v);
                arma::mat r = side - system_.times(v, result.product);
                if (spectrum_) { // what no solution can fit does not count
                    r = times(spectrum_->vectors, transposed_times(spectrum_->vectors, r, run),
                              run);
                }
                return r;
            },
        .gap =
            [&](const arma::mat& r, const std::optional<arma::rowvec>&) {
                return arma::max(column_norms(r) / sizes);
            },
        .is_direct = !iteration_,
        .on_indefinite = gram.is_valid() ? nullptr : plan_.refuse_indefinite};
    if (iteration_ && iteration_->roughness()) {
        operations.rough_apply = [&](const arma::mat& v) {
            return system_.times(v, iteration_->rough_product(system_.solution(v), run));
        };
        operations.rough_reach = std::max(operations.rough_reach, *iteration_->roughness() / 10);
    }
    double least_gap = 1;
    if (fallback_) {
        // The steps still to go follow from the rate so far, which the first few do not show.
        operations.gives_up = [&,
                               cost = factoring_cost(columns_of(b), run)](const Summary& so_far) {
            least_gap = std::min(least_gap, so_far.gap);
            const auto steps = static_cast<double>(so_far.iterations);
            const double to_go =
                steps * (std::log(plan_.tolerance) / std::log(std::min(least_gap, 0.99)) - 1);
            return so_far.gap > plan_.tolerance && steps >= std::max(10.0, cost / 4) &&
                   (to_go > cost || steps > 2 * cost);
        };
    }
    result.summary = solve_refined(operations, u.is_zero() ? side : operations.residual(u), u,
                                   plan_.tolerance, plan_.max_iterations, run);
    result.summary.method = summary_.method + (iteration_ ? "" : "; Gram stored");
    result.summary.warnings = summary_.warnings;
    if (!result.summary.converged && run.stop_reason()) {
        result.product.reset();
    }
    result.x = system_.solution(u);
    return result;
}

Factorization::Solution Factorization::solve_checked(const arma::mat& b, const Run& run) {
    return solve_from(b, arma::zeros(arma::size(b)), run);
}

Factorization::Solution Factorization::solve_from(const arma::mat& b, arma::mat u, const Run& run) {
    Solution result = refine(b, std::move(u), run);
    spent_ += static_cast<double>(result.summary.iterations) / factoring_cost(columns_of(b), run);
    if (!fallback_ || result.summary.stop_reason != StopReason::stalled) {
        return result;
    }
    if (const auto stopped = until_stopped(run, [&] { factor(*fallback_, run); })) {
        result.product.reset();
        result.summary.stop_reason = *stopped;
        return result;
    }
    const Index earlier = result.summary.iterations;
    result = refine(b, arma::zeros(arma::size(b)), run);
    result.summary.iterations += earlier;
    return result;
}

arma::mat Factorization::solve(const arma::mat& b, const Run& run) {
    if (fallback_ && (!iteration_ || repays_factoring(columns_of(b), run))) {
        factor(*fallback_, run);
    }
    if (cholesky_) {
        return system_.solution(divide(system_.right_side(b), run));
    }
    arma::mat x(arma::size(b), arma::fill::none);
    const auto batch =
        std::clamp<Index>(static_cast<Index>(static_cast<double>(rest_of(run).memory()) /
                                             vector_bytes(rows_of(b), 1)),
                          1, 64);
    for (Index first = 0; first < columns_of(b); first += batch) {
        const Index count = std::min(batch, columns_of(b) - first);
        const Solution solution = solve_checked(columns_view(b, first, count), run);
        run.check();
        // Rounding may keep the tolerance out of reach, and yet leave digits enough.
        if (!cholesky_ && !(solution.summary.gap <= 1000 * plan_.tolerance)) {
            fail("the system was solved only to a residual of {:.2g}: it needs more noise on its "
                 "diagonal, or the memory to be factored",
                 solution.summary.gap);
        }
        columns_view(x, first, count) = solution.x;
    }
    return x;
}

Factorization::Halves Factorization::halves(arma::mat b, const Run& run, const arma::mat& earlier) {
    if (!cholesky_) {
        arma::mat x = solve(b, run);
        return {std::move(b), std::move(x)};
    }
    b.each_col() %= system_.roots;
    const Index solved = rows_of(earlier) == inherited_rows_ ? inherited_rows_ : 0;
    if (solved > 0) {
        b.head_rows(solved) = earlier;
    }
    cholesky_->continue_substitution(b, solved, run);
    arma::mat same = b;
    return {std::move(b), std::move(same)};
}

arma::mat Factorization::complete(arma::mat right, const Run& run) const {
    if (cholesky_) {
        cholesky_->back_substitute(right, run);
        right.each_col() %= system_.roots;
    }
    return right;
}

Factorization::LogDeterminant Factorization::log_determinant(const Run& run) {
    if (fallback_) {
        factor(*fallback_, run);
    }
    if (cholesky_) {
        return {cholesky_->log_determinant() + system_.log_determinant_change()};
    }
    if (iteration_->gram().features() != nullptr) {
        return {iteration_->preconditioner().log_determinant() + system_.log_determinant_change()};
    }
    const Index n = system_.size();
    const Index probes = std::clamp(rest_of(run).memory() / (128 * n), least_probes, most_probes);
    const Estimate found = estimate(arma::mat(n, 0), probes, run.seed(), false, run);
    if (!found.summary.converged) {
        fail("the log determinant was not found in {} products: the system needs more noise on its "
             "diagonal, or the memory to be factored",
             found.summary.iterations);
    }
    return found.log_determinant;
}

arma::vec Factorization::inverse_diagonal(const Run& run) {
    const Index n = system_.size();
    if (!cholesky_ && plan_.use == FactorPlan::Use::solves) {
        fallback_ = choose_storage(true, n, run);
    }
    if (fallback_) {
        factor(*fallback_, run);
    }
    if (iteration_ && iteration_->gram().features() != nullptr) {
        return arma::square(system_.roots) % iteration_->preconditioner().inverse_diagonal(run);
    }
    arma::vec result(n);
    const double room = static_cast<double>(rest_of(run).memory()) - workspace();
    const Index batch =
        std::clamp<Index>(static_cast<Index>(room) / ((cholesky_ ? 24 : 320) * n), 1, 960);
    for (Index first = 0; first < n; first += batch) {
        run.report("inverting", static_cast<double>(first) / static_cast<double>(n));
        const arma::span some(first, std::min(n, first + batch) - 1);
        arma::mat units(n, std::min(batch, n - first), arma::fill::zeros);
        if (cholesky_) {
            units.diag(-first) = system_.roots(some);
            cholesky_->forward_substitute(units, run, first);
            result(some) = arma::square(column_norms(units)).t();
        } else {
            units.diag(-first).ones();
            result(some) = solve(units, run).diag(-first);
        }
    }
    return result;
}

arma::mat Factorization::inverse(const Run& run) && {
    arma::mat result = std::move(*cholesky_).inverse(run);
    for (const arma::uword left_out : arma::uvec(arma::find(system_.roots == 0))) {
        result(left_out, left_out) = 0;
    }
    return result;
}

} // namespace mercer::detail
