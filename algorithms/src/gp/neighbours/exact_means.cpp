#include "gp/neighbours/exact_means.hpp"

#include "gp/neighbours/local_posterior.hpp"
#include "gp/neighbours/vecchia.hpp"

#include <mercer/detail/solvers/conjugate_gradients.hpp>

namespace mercer::detail::gp {
namespace {

constexpr Index most_local_features = 3;
constexpr Index most_solved_rows = 60'000;
/// With one target, these fill a vector of eight numbers.
constexpr Index probed_rows = 7;
constexpr Index most_products = 300;
/// The fitted values must be within this part of a deviation from the neighbours,
constexpr double residual_part = 0.03;
/// and the preconditioned residual's square must have fallen to this part of the first.
constexpr double solved_part = 1e-4;

/// Of f at some rows, given that many of the others.
arma::vec local_variances(const Data& data, const Hyperparameters& hyperparameters,
                          const Evaluation& fit, Index neighbours, const Indices& rows,
                          const Run& run) {
    return LocalPosterior({hyperparameters.kernel, data.own_samples(),
                           hyperparameters.noise * data.shares + fit.jitter, data.y, fit.intercepts,
                           0, neighbours})
        .leave_out(rows, run)
        .variances;
}

/// Vecchia's factor is least right on functions that are smooth over the whole space. This solves
/// exactly on some landmarks before it and after it, which is the balancing preconditioner of
/// domain decomposition.
class BalancedPreconditioner {
public:
    BalancedPreconditioner(const VecchiaInference& vecchia, const Gram& gram,
                           const arma::vec& noises, Index rank, const Run& run)
        : vecchia_(vecchia), run_(run),
          landmarks_(to_uvec(Generator(run.seed() + 1).choose(gram.size(), rank))),
          columns_(block(impl(gram), sequence(gram.size()),
                         arma::conv_to<Indices>::from(landmarks_), run)) {
        for (arma::uword k = 0; k < landmarks_.n_elem; ++k) {
            columns_(landmarks_[k], k) += noises[landmarks_[k]];
        }
        corner_ = Cholesky::of_nearly_definite(columns_.rows(landmarks_), run);
    }

    arma::mat operator()(arma::mat r) const {
        const arma::mat on_landmarks = r.rows(landmarks_);
        add_product(r, -1, columns_, corner_->solve(on_landmarks), run_);
        arma::mat result = vecchia_.divide(r);
        result.rows(landmarks_) +=
            corner_->solve(on_landmarks - transposed_times(columns_, result, run_));
        return result;
    }

private:
    const VecchiaInference& vecchia_;
    const Run& run_;
    arma::uvec landmarks_;
    arma::mat columns_; ///< Of A.
    std::optional<Cholesky> corner_;
};

/// A⁻¹·b, or nothing if it does not converge. The first `targets` columns must get residuals of
/// at most that root mean square.
std::optional<arma::mat> solve_closely(const LinearSystem& system, const arma::mat& b,
                                       Index targets, double residual, Index& products,
                                       const Run& run) {
    const arma::rowvec first = arma::sum(b % system.precondition(b), 0) + 1e-300;
    arma::mat solved(arma::size(b), arma::fill::zeros);
    double excess = 1; // over what is allowed
    conjugate_gradients(
        system, b, solved, products, [&](const arma::mat& r, const arma::rowvec& size) {
            const double square = arma::max(arma::mean(arma::square(r.head_cols(targets)), 0));
            excess =
                std::max(arma::max(size / first) / solved_part, square / (residual * residual));
            run.report("solving",
                       std::clamp(1 + std::log(excess) / std::log(solved_part), 0.0, 1.0));
            run.check();
            return excess < 1 || products >= most_products;
        });
    return excess < 1 ? std::optional(solved) : std::nullopt;
}

} // namespace

std::optional<Evaluation> with_exact_means(const Data& data, const Hyperparameters& hyperparameters,
                                           Evaluation fit, const Run& whole) {
    const Index n = data.size();
    const Index targets = columns_of(data.y);
    // A product takes n² operations, beside which a preconditioner can have many more neighbours.
    Data wider = data;
    wider.neighbours = std::max(data.neighbours, std::min<Index>(n / 150, 250));
    const auto bytes =
        static_cast<double>(n * (8 * wider.neighbours + 96 * (targets + probed_rows)));
    if (data.all.features() <= most_local_features || n > most_solved_rows ||
        n <= 2 * data.neighbours + probed_rows || 3 * bytes > static_cast<double>(whole.memory())) {
        return {};
    }
    const arma::vec noises = hyperparameters.noise * data.shares + fit.jitter;
    const Indices judged = Generator(whole.seed()).choose(n, 64);
    const auto variance_with = [&](Index neighbours) {
        return arma::mean(local_variances(data, hyperparameters, fit, neighbours, judged, whole) +
                          noises(to_uvec(judged)));
    };
    const double usual_variance = variance_with(2 * data.neighbours);
    if (variance_with(4 * data.neighbours) > 0.98 * usual_variance) {
        return {};
    }

    const Run run = whole.claim({.held = bytes}, "the exact means");
    VecchiaInference vecchia(wider, run);
    vecchia.keep_factor(hyperparameters);
    const Gram gram = make_kernel_gram({hyperparameters.kernel, data.own_samples(), run});
    const Index rank =
        std::clamp<Index>(run.memory() / (12 * n), 1, std::min<Index>(n / 8 + 1, 3000));
    const Reservation for_landmarks =
        run.reserve(static_cast<double>(8 * (n + rank) * rank), "a preconditioner");
    const BalancedPreconditioner preconditioner(vecchia, gram, noises, rank, run);
    const LinearSystem system{[&](const arma::mat& v) -> arma::mat {
                                  return impl(gram).multiply(v, Precision::f64, run) +
                                         v.each_col() % noises;
                              },
                              std::cref(preconditioner)};
    // A column of the identity gives that row's precision, given all the others.
    const Indices probed = Generator(run.seed()).choose(n, probed_rows);
    arma::mat b = arma::join_rows(data.y.each_row() - fit.intercepts, arma::zeros(n, probed_rows));
    for (Index k = 0; k < probed_rows; ++k) {
        b(probed[k], targets + k) = 1;
    }
    Index products = 0;
    const std::optional<arma::mat> solved =
        solve_closely(system, b, targets, residual_part * std::sqrt(usual_variance), products, run);
    if (!solved) {
        return {};
    }
    const arma::rowvec forms = arma::sum(b % *solved, 0);
    const double prior = impl(gram).diagonal(Indices{0})[0];
    const auto mean_log_part = [&](const arma::vec& variances) {
        return arma::mean(arma::log(arma::clamp(variances / prior, 1e-14, 1 - 1e-9)));
    };
    fit.variance_power =
        std::clamp(mean_log_part(1 / forms.tail(probed_rows).t() - noises(to_uvec(probed))) /
                       mean_log_part(local_variances(data, hyperparameters, fit,
                                                     2 * data.neighbours, probed, run)),
                   1.0, 3.0);
    fit.coefficients = solved->head_cols(targets);
    fit.squares = forms.head(targets);
    fit.method += fmt::format("; exact means in {} products", products);
    return fit;
}

} // namespace mercer::detail::gp
