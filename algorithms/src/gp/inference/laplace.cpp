// Laplace's approximation on the whole Gram matrix. Every step factors K + 1/W.

#include "gp/inference/mode.hpp"

#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/solvers/factorization.hpp>

namespace mercer::detail::gp {
namespace {

class LaplaceInference final : public Inference {
public:
    LaplaceInference(const Data& data, const Run& run)
        : data_(data), samples_(data.own_samples()), modes_(data),
          squares_(data.y.n_cols == 1 ? 1 : 2),
          run_(
              run.claim({.held = static_cast<double>(data.size() * (128 + 64 * columns_of(data.y))),
                         .later = 8 * (2 * squares_ - 1) * std::pow(data.size(), 2)},
                        "a Gaussian process of classes or counts with no low rank")) {}

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override {
        const Gram lazy = make_kernel_gram({hyperparameters.kernel, samples_, run_});
        const Gram gram = data_.y.n_cols == 1
                              ? lazy
                              : lazy.cached(run_.nested(1, "learning", [] { return 0.0; }));
        const Reservation held =
            run_.reserve(8 * squares_ * std::pow(data_.size(), 2), "a Gram matrix and an inverse");
        Evaluation result{.coefficients = arma::mat(arma::size(data_.y)),
                          .method = "Laplace's approximation"};
        arma::mat implicit(arma::size(data_.y));
        arma::mat inverses; // the sum of each target's (K + 1/W)⁻¹
        for (arma::uword t = 0; t < data_.y.n_cols; ++t) {
            const Smoother again = [&](const PseudoObservations& seen) { return smooth(seen); };
            const Smoother anew = [&](const PseudoObservations& seen) {
                factor(gram, 1 / seen.curvatures);
                return smooth(seen);
            };
            const Mode mode = modes_.find(t, anew, again);
            const arma::vec& curvatures = mode.seen.curvatures;
            modes_.record(t, mode, result);
            result.coefficients.col(t) = mode.latent.alpha;
            result.value -=
                (factor_->log_determinant(run_).value + arma::accu(arma::log(curvatures))) / 2;
            if (wanted == nullptr) {
                continue;
            }
            spare_ = std::move(*factor_).inverse(run_);
            implicit.col(t) =
                with_intercept(times(spare_, mode.pull(1 - spare_.diag() / curvatures), run_))
                    .first;
            if (t == 0) {
                inverses.swap(spare_);
            } else {
                inverses += spare_;
            }
        }
        factor_.reset();
        if (wanted != nullptr) {
            add_gradient(hyperparameters.kernel, *wanted, inverses,
                         implicit + result.coefficients / 2, result);
            spare_.swap(inverses);
        }
        return result;
    }

private:
    /// α and b, from A⁻¹·y.
    std::pair<arma::vec, double> with_intercept(const arma::vec& solved) const {
        if (!data_.has_intercept) {
            return {solved, 0};
        }
        const double b = arma::accu(solved) / arma::accu(of_ones_);
        return {solved - b * of_ones_, b};
    }

    arma::vec solve(const arma::vec& b) {
        return factor_->complete(factor_->halves(b, run_).right, run_);
    }

    void factor(const Gram& gram, const arma::vec& noises) {
        factor_.reset();
        factor_.emplace(gram, data_.nuggets.is_empty() ? noises : arma::vec(noises + data_.nuggets),
                        FactorPlan{.use = FactorPlan::Use::inverse,
                                   .recycled = std::move(spare_),
                                   .refuse_indefinite = [] { refuse_covariance(); }},
                        run_);
        if (data_.has_intercept) {
            of_ones_ = solve(arma::ones(data_.size()));
        }
    }

    Latent smooth(const PseudoObservations& seen) {
        const auto [alpha, b] = with_intercept(solve(seen.targets));
        return {alpha, seen.targets - alpha / seen.curvatures, b};
    }

    /// The gradient in K is α·`partners`ᵀ − ½·`inverses`.
    void add_gradient(const Kernel& kernel, const std::vector<bool>& wanted,
                      const arma::mat& inverses, const arma::mat& partners,
                      Evaluation& result) const {
        const arma::mat& alpha = result.coefficients;
        KernelGradient gradient(kernel, samples_, wanted, run_);
        gradient.add_square(sequence(data_.size()),
                            {tiles_of_matrix(inverses, -1), arma::join_rows(alpha, partners),
                             arma::join_rows(partners, alpha)});
        result.noise_gradient = arma::sum(alpha % partners, 1) - inverses.diag() / 2;
        result.gradient = arma::join_cols(gradient.total(), arma::vec{0.0});
    }

    const Data& data_;
    Samples samples_;
    ModeFinder modes_;
    double squares_; ///< The n × n matrices that it holds, besides a stored Gram.
    Run run_;
    std::optional<Factorization> factor_;
    arma::vec of_ones_; ///< A⁻¹·1
    arma::mat spare_;
};

} // namespace

std::unique_ptr<Inference> make_laplace_inference(const Data& data, const Run& run) {
    return std::make_unique<LaplaceInference>(data, run);
}

} // namespace mercer::detail::gp
