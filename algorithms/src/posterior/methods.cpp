// The two ways to take from a prior covariance what the observations explain.

#include "posterior/posterior.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// With A = K + diag(noises), the variance is k(x, x) − kᵀA⁻¹k + (1 − 1ᵀA⁻¹k)²/(1ᵀA⁻¹1), where the
/// last term is the intercept's. It never comes from A⁻¹ itself, whose rounding would swamp a small
/// variance.
class ExactPosterior final : public Posterior {
public:
    ExactPosterior(const Gram& gram, const Observations& seen, Index queries, const Run& run)
        : factor_(gram, seen.noises, plan_for(gram.size(), queries, run), run) {
        if (seen.has_intercept) {
            ones_ = factor_.halves(arma::ones(gram.size()), run);
            length_ = std::sqrt(arma::dot(ones_.left, ones_.right));
        }
    }

    explicit ExactPosterior(Factorization factor) : factor_(std::move(factor)) {}

    ExtendedSolution extended(const Gram& gram, const arma::vec& noises, const arma::mat& y,
                              const Run& run) const override {
        const auto next = std::make_shared<ExactPosterior>(factor_.extended(gram, noises, run));
        const Factorization::Halves all =
            next->factor_.halves(arma::join_rows(y, arma::ones(y.n_rows)), run, of_targets_);
        next->of_targets_ = all.right;
        if (!ones_.left.is_empty()) {
            next->ones_ = {all.left.tail_cols(1), all.right.tail_cols(1)};
            next->length_ = std::sqrt(arma::dot(next->ones_.left, next->ones_.right));
        }
        return {next, next->factor_.complete(all.right, run), next->factor_.log_determinant(run)};
    }

    Explained explain(arma::mat k, const Run& run) override {
        Explained own = factor_.halves(std::move(k), run);
        if (ones_.left.is_empty()) {
            return own;
        }
        const arma::mat unmet = (1 - transposed_times(own.right, ones_.left, run).t()) / length_;
        own.left = arma::join_cols(own.left, unmet);
        own.right = arma::join_cols(own.right, -unmet);
        return own;
    }
    arma::mat weights_in(const arma::mat& right, const Run& run) const override {
        arma::mat weights = right.head_rows(right.n_rows - ones_.right.n_cols);
        if (!ones_.right.is_empty()) {
            add_product(weights, -1 / length_, ones_.right, right.tail_rows(1), run);
        }
        return factor_.complete(std::move(weights), run);
    }
    arma::vec observation_precisions(const Run& run) override {
        arma::vec result = factor_.inverse_diagonal(run);
        if (!ones_.right.is_empty()) {
            result -= arma::square(factor_.complete(ones_.right, run) / length_);
        }
        return result;
    }
    bool is_worth_keeping() const override { return factor_.is_direct(); }
    Index bytes() const override { return factor_.bytes(); }
    double workspace() const override { return factor_.workspace(); }

private:
    static FactorPlan plan_for(Index size, Index queries, const Run& run) {
        const auto for_vectors = static_cast<Index>(
            Factorization::vector_bytes(size, std::clamp<Index>(queries, 1, 64)));
        return {.use = FactorPlan::Use::variances,
                .columns = queries,
                .tolerance = 1e-7,
                .spared = run.memory() / 4 + std::min(for_vectors, run.memory() * 3 / 8),
                .refuse_indefinite = [] { refuse_indefinite("a variance"); }};
    }

    Factorization factor_;
    Factorization::Halves ones_;
    double length_ = 0;    ///< √(1ᵀA⁻¹1)
    arma::mat of_targets_; ///< The right half of (y, 1), if it came from `extended`.
};

class LandmarkPosterior final : public Posterior {
public:
    LandmarkPosterior(arma::mat lower, arma::mat precision, bool has_intercept, const Run& run)
        : lower_(std::move(lower)),
          precision_(Cholesky::of_nearly_definite(std::move(precision), run)),
          has_intercept_(has_intercept) {}

    Explained explain(arma::mat k, const Run& run) override {
        const Index rank = rows_of(k);
        Explained result{arma::mat(2 * rank + 1, k.n_cols), arma::mat(2 * rank + 1, k.n_cols)};
        constexpr Index step = 96;
        run.parallel(
            divide_up(columns_of(k), step), static_cast<double>(step * rank * rank),
            [&](Index piece) {
                run.check();
                const Index count = std::min(step, columns_of(k) - piece * step);
                const arma::mat features =
                    divide_by_lower(lower_, k.cols(piece * step, piece * step + count - 1), false);
                const arma::mat doubt = precision_.first_half(arma::join_cols(
                    features, arma::rowvec(count, arma::fill::value(has_intercept_ ? 1 : 0))));
                columns_view(result.left, piece * step, count) = arma::join_cols(features, doubt);
                columns_view(result.right, piece * step, count) = arma::join_cols(features, -doubt);
            });
        return result;
    }
    arma::mat weights_in(const arma::mat& right, const Run& /*run*/) const override {
        const arma::uword rank = lower_.n_rows;
        const arma::mat solved = precision_.second_half(right.tail_rows(rank + 1));
        return divide_by_lower(lower_, right.head_rows(rank) + solved.head_rows(rank), true);
    }
    arma::vec observation_precisions(const Run& /*run*/) override {
        fail("the model is of low rank, so it keeps no training samples to leave out");
    }
    ExtendedSolution extended(const Gram& /*gram*/, const arma::vec& /*noises*/,
                              const arma::mat& /*y*/, const Run& /*run*/) const override {
        fail("the model is of low rank, so it keeps no training samples to add to");
    }
    double sample_bytes(Index basis) const override { return 2 * Posterior::sample_bytes(basis); }

private:
    arma::mat lower_;
    Cholesky precision_;
    bool has_intercept_;
};

} // namespace

std::shared_ptr<Posterior> exact_posterior(const Gram& gram, const Observations& seen,
                                           Index queries, const Run& run) {
    return std::make_shared<ExactPosterior>(gram, seen, queries, run);
}

std::shared_ptr<Posterior> landmark_posterior(arma::mat lower, arma::mat precision,
                                              bool has_intercept, const Run& run) {
    return std::make_shared<LandmarkPosterior>(std::move(lower), std::move(precision),
                                               has_intercept, run);
}

} // namespace mercer::detail
