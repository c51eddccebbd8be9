// The likelihood from products alone, by `Factorization::estimate`. The probes and the
// preconditioner's pivots stay the same from step to step, so the estimate is smooth.

#include "gp/inference/inference.hpp"

#include <mercer/detail/dense/jitter.hpp>
#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/solvers/factorization.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer::detail::gp {
namespace {

/// With one target and the ones, these fill two and four vectors of eight numbers.
constexpr Index learning_probes = 14;
constexpr Index final_probes = 30;
class IterativeInference final : public Inference {
public:
    IterativeInference(const Data& data, const Run& run)
        : data_(data), samples_(data.own_samples()), run_(run) {}

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override {
        const Gram gram = make_kernel_gram({hyperparameters.kernel, samples_, run_});
        const Index n = data_.size();
        const Index sides = columns_of(data_.y) + 1;
        const Index count = wanted != nullptr ? learning_probes : final_probes;
        const Run run = run_.claim({.held = 96 * static_cast<double>(n * (sides + count))},
                                   "this Gaussian process");
        const arma::vec noises = hyperparameters.noise * data_.shares;
        const arma::vec precisions =
            1 /
            (noises + safe_jitter(arma::mean(arma::vec(diagonal(impl(gram), run))), noises.min()));
        if (!pivots_) {
            pivots_ = choose_pivots(impl(gram), precisions, sides + count, run);
        }
        std::optional<Factorization> factor(
            std::in_place, gram, noises,
            FactorPlan{.use = FactorPlan::Use::estimates,
                       .tolerance = 1e-6,
                       .pivots = *pivots_,
                       .refuse_indefinite = [] { refuse_covariance(); }},
            run);
        // The ones are given the noise's size, so that they have no unit. The final probes are new
        // ones, to which the parameters have not been fitted.
        const double deviation = 1 / std::sqrt(arma::mean(precisions));
        const bool is_final = wanted == nullptr;
        Factorization::Estimate found =
            factor->estimate(arma::join_rows(data_.y, deviation * arma::ones(n)), count,
                             2 * run.seed() + (is_final ? 1 : 0), is_final, run);
        const auto half = static_cast<double>(data_.y.n_cols) / 2;
        Evaluation result{.standard_error = half * found.log_determinant.standard_error,
                          .jitter = factor->jitter(),
                          .is_solved = found.summary.converged,
                          .method = fmt::format("{}, in {} products", found.summary.method,
                                                found.summary.iterations)};
        factor.reset();
        found.x.tail_cols(1) /= deviation;
        take_solution(data_, found.x, result);
        result.value -= half * found.log_determinant.value;
        if (!is_final) {
            add_gradient(
                hyperparameters.kernel, *wanted, arma::join_rows(result.coefficients, found.left),
                arma::join_rows(result.coefficients / 2, -half * found.right), result, run);
        }
        return result;
    }

private:
    static Indices choose_pivots(const GramNode& gram, const arma::vec& precisions, Index columns,
                                 const Run& run) {
        const Index room =
            std::max(run.memory() - product_bytes(gram.size(), columns, run), run.memory() / 2);
        const Index rank = affordable_rank(gram, 15, room * 7 / 8, 2, run);
        return PivotedCholesky(gram, rank, 0.1, run, precisions).pivots();
    }

    /// For W = left·rightᵀ.
    void add_gradient(const Kernel& kernel, const std::vector<bool>& wanted, const arma::mat& left,
                      const arma::mat& right, Evaluation& result, const Run& run) const {
        KernelGradient gradient(kernel, samples_, wanted, run);
        gradient.add_square(sequence(data_.size()), {.left = arma::join_rows(left, right),
                                                     .right = arma::join_rows(right, left)});
        result.noise_gradient = arma::sum(left % right, 1);
        result.gradient = arma::join_cols(
            gradient.total(), arma::vec{arma::dot(result.noise_gradient, data_.shares)});
    }

    const Data& data_;
    Samples samples_;
    Run run_;
    std::optional<Indices> pivots_;
};

} // namespace

std::unique_ptr<Inference> make_iterative_inference(const Data& data, const Run& run) {
    return std::make_unique<IterativeInference>(data, run);
}

} // namespace mercer::detail::gp
