// The likelihood by Cholesky's factor. One array holds the matrix, its factor and then its inverse.

#include "gp/inference/inference.hpp"

#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/solvers/factorization.hpp>

namespace mercer::detail::gp {
namespace {

class ExactInference final : public Inference {
public:
    ExactInference(const Data& data, const Run& run)
        : data_(data), samples_(data.own_samples()),
          run_(run.claim({.held = static_cast<double>(128 * data.size() * columns_of(data.y)),
                          .later = 8 * std::pow(data.size(), 2)},
                         "this Gaussian process")) {}

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override {
        const Gram gram = make_kernel_gram({hyperparameters.kernel, samples_, run_});
        Factorization factor(gram, hyperparameters.noise * data_.shares,
                             {.use = FactorPlan::Use::inverse,
                              .recycled = std::move(inverse_),
                              .refuse_indefinite = [] { refuse_covariance(); }},
                             run_);
        Evaluation result{.jitter = factor.jitter(), .method = factor.summary().method};
        take_solution(data_, factor.solve(arma::join_rows(data_.y, arma::ones(data_.size())), run_),
                      result);
        result.value -=
            static_cast<double>(data_.y.n_cols) * factor.log_determinant(run_).value / 2;
        double amplitude = 1;
        if (data_.has_free_amplitude) {
            const auto count = static_cast<double>(data_.y.n_elem);
            amplitude = arma::accu(result.squares) / count;
            result.value += count * (amplitude - 1 - std::log(amplitude)) / 2;
        }
        if (wanted != nullptr) {
            inverse_ = std::move(factor).inverse(run_);
            result.leave_one_out_error =
                arma::accu(arma::sum(arma::square(result.coefficients), 1) /
                           arma::square(inverse_.diag()) / data_.shares);
            add_gradient(hyperparameters.kernel, *wanted,
                         result.coefficients / std::sqrt(amplitude), result);
        }
        return result;
    }

private:
    void add_gradient(const Kernel& kernel, const std::vector<bool>& wanted, const arma::mat& alpha,
                      Evaluation& result) const {
        const auto count = static_cast<double>(data_.y.n_cols);
        const Reservation for_inverse = run_.reserve(8 * std::pow(data_.size(), 2), "an inverse");
        KernelGradient gradient(kernel, samples_, wanted, run_);
        gradient.add_square(sequence(data_.size()),
                            {tiles_of_matrix(inverse_, -count), alpha, alpha});
        result.noise_gradient = (arma::sum(arma::square(alpha), 1) - count * inverse_.diag()) / 2;
        result.gradient = arma::join_cols(
            gradient.total(), arma::vec{arma::dot(result.noise_gradient, data_.shares)});
    }

    const Data& data_;
    Samples samples_;
    Run run_;
    arma::mat inverse_;
};

} // namespace

std::unique_ptr<Inference> make_exact_inference(const Data& data, const Run& run) {
    return std::make_unique<ExactInference>(data, run);
}

} // namespace mercer::detail::gp
