// The three ways to take from a prior covariance what the observations explain.

#include "posterior/packed_factor.hpp"
#include "posterior/posterior.hpp"
#include "ridge/system.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// With A = RᵀR, v = R⁻ᵀk and e = R⁻ᵀ1, the variance is k(x, x) − ‖v‖² + (1 − e·v)²/‖e‖². It never
/// comes from A⁻¹, whose rounding would swamp a small variance.
class FactoredPosterior final : public Posterior {
public:
    FactoredPosterior(std::unique_ptr<const PackedFactor> factor, const Observations& seen,
                      const Run& run)
        : factor_(std::move(factor)) {
        if (seen.has_intercept) {
            ones_.ones(seen.noises.n_elem, 1);
            factor_->divide(ones_, run);
        }
    }
    Explained explain(arma::mat k, double constant, const Run& run) override {
        factor_->divide(k, run);
        if (ones_.is_empty()) {
            return {k, k};
        }
        const arma::mat unmet =
            (constant - transposed_times(k, ones_, run).t()) / arma::norm(ones_);
        return {arma::join_cols(k, unmet), arma::join_cols(k, -unmet)};
    }
    arma::mat weights_in(const arma::mat& right, const Run& run) const override {
        arma::mat weights = right.head_rows(right.n_rows - ones_.n_cols);
        if (!ones_.is_empty()) {
            add_product(weights, -1 / arma::norm(ones_), ones_, right.tail_rows(1), run);
        }
        factor_->divide_backwards(weights, run);
        return weights;
    }
    double workspace() const override { return factor_->workspace(); }

private:
    std::unique_ptr<const PackedFactor> factor_;
    arma::mat ones_;
};

/// In the terms of ridge's system, with ℓ = w/Σw (or 0 without an intercept) and c = P·S·(k − Kℓ),
/// the variance is k(x, x) − 2ℓᵀk + ℓᵀKℓ + λ·Σℓ²/w − cᵀ(A + λI)⁻¹c. That holds for a singular K
/// too.
class IteratedPosterior final : public Posterior {
public:
    IteratedPosterior(const Gram& gram, const Observations& seen, Index queries, const Run& whole)
        : batch_(std::clamp<Index>(static_cast<Index>(static_cast<double>(whole.memory()) / 2 /
                                                      ridge::System::vector_bytes(gram.size(), 1)),
                                   1, std::clamp<Index>(queries, 1, 64))),
          run_(whole.claim({.held = ridge::System::vector_bytes(gram.size(), batch_)},
                           "a variance")),
          lambda_(seen.noises.max()),
          weights_(lambda_ > 0
                       ? arma::vec(lambda_ / arma::clamp(seen.noises, 1e-12 * lambda_, lambda_))
                       : arma::vec(gram.size(), arma::fill::ones)),
          centring_(weights_, seen.has_intercept),
          system_(gram, centring_,
                  {.lambda = lambda_, .intercept = seen.has_intercept, .tolerance = 1e-7}, queries,
                  run_),
          shares_(centring_.shares()), mean_(impl(gram).multiply(shares_, Precision::f64, run_)) {}

    Explained explain(arma::mat k, double constant, const Run& run) override {
        const arma::rowvec along = constant * transposed_times(shares_, k, run);
        const arma::rowvec constants(k.n_cols, arma::fill::value(constant));
        k = centring_.scale_and_centre(k.each_col() - constant * mean_);
        arma::mat solved(arma::size(k));
        for (Index first = 0; first < columns_of(k); first += batch_) {
            const Index count = std::min(batch_, columns_of(k) - first);
            const ridge::System::Solution solution = system_.solve(columns_view(k, first, count));
            run.check();
            if (!(solution.summary.gap < 1e-4)) {
                fail("the variance's system was solved only to a residual of {:.2g}: fit with a "
                     "larger lambda or noise",
                     solution.summary.gap);
            }
            solved.cols(first, first + count - 1) = solution.u;
        }
        const double of_mean = arma::dot(shares_, mean_ + lambda_ * shares_ / weights_);
        return {arma::join_cols(k, constants, along),
                arma::join_cols(solved, along - of_mean * constants, constants)};
    }

    arma::mat weights_in(const arma::mat& right, const Run& /*run*/) const override {
        return centring_.centre_and_scale(right.head_rows(shares_.n_elem)).each_col() + shares_;
    }

private:
    Index batch_;
    Run run_;
    double lambda_;
    arma::vec weights_;
    ridge::WeightedCentring centring_;
    ridge::System system_;
    arma::vec shares_;
    arma::vec mean_;
};

class LandmarkPosterior final : public Posterior {
public:
    LandmarkPosterior(arma::mat lower, arma::mat precision, bool has_intercept, const Run& run)
        : lower_(std::move(lower)),
          precision_(Cholesky::of_nearly_definite(std::move(precision), run)),
          has_intercept_(has_intercept) {}

    Explained explain(arma::mat k, double constant, const Run& run) override {
        const Index rank = rows_of(k);
        Explained result{arma::mat(2 * rank + 1, k.n_cols), arma::mat(2 * rank + 1, k.n_cols)};
        constexpr Index step = 96;
        run.parallel(divide_up(columns_of(k), step), static_cast<double>(step * rank * rank),
                     [&](Index piece) {
                         run.check();
                         const Index count = std::min(step, columns_of(k) - piece * step);
                         const arma::mat features = divide_by_lower(
                             lower_, k.cols(piece * step, piece * step + count - 1), false);
                         const arma::mat whole = arma::join_cols(
                             features,
                             arma::rowvec(count, arma::fill::value(has_intercept_ ? constant : 0)));
                         columns_view(result.left, piece * step, count) =
                             arma::join_cols(features, whole);
                         columns_view(result.right, piece * step, count) =
                             arma::join_cols(features, -precision_.solve(whole));
                     });
        return result;
    }
    arma::mat weights_in(const arma::mat& right, const Run& /*run*/) const override {
        const arma::uword rank = lower_.n_rows;
        return divide_by_lower(lower_, right.head_rows(rank) + right.rows(rank, 2 * rank - 1),
                               true);
    }
    double sample_bytes(Index basis) const override { return 2 * Posterior::sample_bytes(basis); }

private:
    arma::mat lower_;
    Cholesky precision_;
    bool has_intercept_;
};

} // namespace

std::shared_ptr<Posterior> factored_posterior(const GramNode& gram, const Observations& seen,
                                              Index queries, const Run& run) {
    auto factor = PackedFactor::of(gram, seen.noises, queries, run);
    return factor ? std::make_shared<FactoredPosterior>(std::move(factor), seen, run) : nullptr;
}

std::shared_ptr<Posterior> iterated_posterior(const Gram& gram, const Observations& seen,
                                              Index queries, const Run& run) {
    return std::make_shared<IteratedPosterior>(gram, seen, queries, run);
}

std::shared_ptr<Posterior> landmark_posterior(arma::mat lower, arma::mat precision,
                                              bool has_intercept, const Run& run) {
    return std::make_shared<LandmarkPosterior>(std::move(lower), std::move(precision),
                                               has_intercept, run);
}

} // namespace mercer::detail
