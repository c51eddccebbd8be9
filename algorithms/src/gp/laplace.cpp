// The likelihood of yes-or-no targets, by Laplace's approximation (Rasmussen and Williams, sections
// 3.4 and 5.5.1). With W the curvature of the loss at its mode, every step solves with K + 1/W.

#include "gp/likelihood.hpp"

#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/solvers/factorization.hpp>

namespace mercer::detail::gp {
namespace {

constexpr int most_newton_steps = 30;
/// Newton's method ends once its step's squared length, as the curvature measures it, is under
/// this.
constexpr double least_step = 0.02;

class LaplaceLikelihood final : public Likelihood {
public:
    LaplaceLikelihood(const Data& data, const Run& run)
        : data_(data), samples_(data.own_samples()),
          run_(run.claim({.held = static_cast<double>(128 * data.size() * columns_of(data.y)),
                          .later = 24 * std::pow(data.size(), 2)},
                         "learning from classes")),
          modes_(arma::size(data.y), arma::fill::zeros) {}

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override {
        const Gram lazy = make_kernel_gram({hyperparameters.kernel, samples_, run_});
        const Gram gram = data_.y.n_cols == 1
                              ? lazy
                              : lazy.cached(run_.nested(1, "learning", [] { return 0.0; }));
        const Reservation held =
            run_.reserve(16 * std::pow(data_.size(), 2), "a Gram matrix and an inverse");
        Evaluation result{.coefficients = arma::mat(arma::size(data_.y))};
        arma::mat implicit(arma::size(data_.y));
        for (arma::uword t = 0; t < data_.y.n_cols; ++t) {
            Mode mode = find_mode(gram, t);
            result.coefficients.col(t) = mode.coefficients;
            result.value -= mode.loss + (mode.factor.log_determinant(run_).value +
                                         arma::accu(arma::log(mode.curvatures))) /
                                            2;
            if (wanted == nullptr) {
                continue;
            }
            // The mode moves with the kernel, and the determinant with the mode.
            spare_ = std::move(mode.factor).inverse(run_);
            const arma::vec in_mode =
                (spare_.diag() / mode.curvatures - 1) % (1 - 2 * mode.probabilities) / 2;
            implicit.col(t) = times(spare_, in_mode / mode.curvatures, run_);
            if (t == 0) {
                inverses_.swap(spare_);
            } else {
                inverses_ += spare_;
            }
        }
        if (wanted != nullptr) {
            const arma::mat& alpha = result.coefficients;
            KernelGradient gradient(hyperparameters.kernel, samples_, *wanted, run_);
            gradient.add_square(sequence(data_.size()),
                                {tiles_of_matrix(inverses_, -1),
                                 arma::join_rows(alpha, implicit + alpha / 2),
                                 arma::join_rows(implicit + alpha / 2, alpha)});
            result.gradient = arma::join_cols(gradient.total(), arma::vec{0.0});
        }
        return result;
    }

private:
    struct Mode {
        Factorization factor;
        arma::vec probabilities, curvatures; ///< Those that the factor was made from.
        arma::vec coefficients;
        double loss;
    };

    /// Starts from the last mode of the same target, which is mostly a step or two away.
    Mode find_mode(const Gram& gram, arma::uword target) {
        const arma::vec y = data_.y.col(target);
        const double share = (arma::accu(y) + 0.5) / static_cast<double>(y.n_elem + 1);
        const double offset = std::log(share / (1 - share));
        const auto loss_at = [&](const arma::vec& alpha, const arma::vec& f) {
            const arma::vec margins = (2 * y - 1) % (f + offset);
            return arma::dot(alpha, f) / 2 +
                   arma::accu(arma::log1p(arma::exp(-arma::abs(margins))) +
                              (arma::abs(margins) - margins) / 2);
        };
        arma::vec f = modes_.col(target);
        arma::vec alpha; // those of f are not known until a step has been taken
        double loss = arma::datum::inf;
        for (int step = 1;; ++step) {
            const arma::vec p = 1 / (1 + arma::exp(-f - offset));
            const arma::vec w = arma::clamp(p % (1 - p), 1e-7, 1);
            Factorization factor(gram, 1 / w,
                                 {.use = FactorPlan::Use::inverse,
                                  .recycled = std::move(spare_),
                                  .refuse_indefinite = [] { refuse_covariance(); }},
                                 run_);
            const arma::vec working = f + (y - p) / w;
            arma::vec next_alpha = factor.solve(working, run_);
            arma::vec next = working - next_alpha / w;
            const bool is_near = arma::dot(w, arma::square(next - f)) < least_step;
            if (step == 1 && loss_at(next_alpha, next) > loss_at(0 * y, 0 * y)) {
                f.zeros(); // the last mode was a worse start than none
                alpha = f;
                loss = loss_at(alpha, f);
            }
            for (int cut = 0; cut < 20 && loss_at(next_alpha, next) > loss + 1e-6; ++cut) {
                next_alpha = (next_alpha + alpha) / 2;
                next = (next + f) / 2;
            }
            alpha = next_alpha;
            f = next;
            loss = loss_at(alpha, f);
            if (is_near || step == most_newton_steps) {
                modes_.col(target) = f;
                return {std::move(factor), p, w, alpha, loss};
            }
        }
    }

    const Data& data_;
    Samples samples_;
    Run run_;
    arma::mat modes_;
    arma::mat inverses_; ///< The sum of each target's (K + 1/W)⁻¹.
    arma::mat spare_;
};

} // namespace

std::unique_ptr<Likelihood> make_laplace_likelihood(const Data& data, const Run& run) {
    return std::make_unique<LaplaceLikelihood>(data, run);
}

} // namespace mercer::detail::gp
