// The likelihood by Cholesky's factor. One array holds the matrix, its factor and then its inverse.

#include "gp/likelihood.hpp"

#include <mercer/detail/gradient/gradient.hpp>

namespace mercer::detail::gp {
namespace {

class ExactLikelihood final : public Likelihood {
public:
    ExactLikelihood(const Data& data, const Run& run)
        : data_(data), samples_(data.own_samples()),
          run_(run.claim({.held = 8 * static_cast<double>(data.size()) *
                                  static_cast<double>(data.size() + 16 * columns_of(data.y))},
                         "this Gaussian process")) {}

    Evaluation evaluate(const Setting& setting, const std::vector<bool>* wanted) override {
        const Gram gram = make_kernel_gram({setting.kernel, samples_, run_});
        const Index n = data_.size();
        std::optional<Cholesky> cholesky;
        Evaluation result{.method = "Cholesky factorization"};
        const arma::vec own = arma::vec(diagonal(impl(gram), run_)) + setting.noise * data_.shares;
        result.jitter = with_least_jitter(arma::mean(own), 0, [&](double jitter) {
            cholesky.reset();
            if (rows_of(square_) != n) {
                square_ = blank_matrix(n, n);
            }
            fill_upper(impl(gram), square_, run_);
            square_.diag() = own + jitter;
            cholesky = Cholesky::of(std::exchange(square_, {}), run_);
            return cholesky && (jitter > 0 || cholesky->least_pivot(own) > 1e-14);
        });
        take_solution(data_, cholesky->solve(arma::join_rows(data_.y, arma::ones(n))), result);
        result.value -= static_cast<double>(data_.y.n_cols) * cholesky->log_determinant() / 2;
        if (wanted != nullptr) {
            square_ = std::move(*cholesky).inverse(run_);
            add_slopes(setting.kernel, *wanted, result);
        }
        return result;
    }

private:
    void add_slopes(const Kernel& kernel, const std::vector<bool>& wanted,
                    Evaluation& result) const {
        const auto count = static_cast<double>(data_.y.n_cols);
        const TileUser of_inverse = [&](const Tile& tile) {
            for (Index r = 0; r < tile.rows; ++r) {
                const double* const inverse = &square_.at(tile.first_column, tile.first_row + r);
                std::transform(inverse, inverse + tile.columns, tile.row(r).as<double>(),
                               [=](double own) { return -count * own; });
            }
        };
        KernelGradient gradient(kernel, samples_, wanted, run_);
        gradient.add_square(sequence(data_.size()),
                            {of_inverse, result.coefficients, result.coefficients});
        result.noise_slopes =
            (arma::sum(arma::square(result.coefficients), 1) - count * square_.diag()) / 2;
        result.slopes = arma::join_cols(gradient.total(),
                                        arma::vec{arma::dot(result.noise_slopes, data_.shares)});
    }

    const Data& data_;
    Samples samples_;
    Run run_;
    arma::mat square_;
};

} // namespace

std::unique_ptr<Likelihood> make_exact_likelihood(const Data& data, const Run& run) {
    return std::make_unique<ExactLikelihood>(data, run);
}

} // namespace mercer::detail::gp
