#include "gp/inference/sparse.hpp"

#include <mercer/detail/dense/jitter.hpp>
#include <mercer/detail/gradient/gradient.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

#include <fmt/format.h>

#include <numbers>

namespace mercer::detail::gp {

Run claim_for_landmarks(const Data& data, Index results, const Run& run) {
    // The matrices of rank × rank that a step holds, with those of the best fit so far.
    const auto squares = static_cast<double>(8 + 2 * results);
    return run.claim({.held = 8 * squares * std::pow(data.landmarks.size() + 1, 2)},
                     fmt::format("a Gaussian process at rank {}", data.landmarks.size()));
}

SparseStep::SparseStep(const Data& data, const Hyperparameters& hyperparameters, const Run& run)
    : data_(data), hyperparameters_(hyperparameters), run_(run),
      gram_(make_kernel_gram({hyperparameters.kernel, data.all, run})),
      rank_(std::ssize(data.landmarks)),
      step_(std::clamp<Index>(run.memory() / (48 * (rank_ + columns_of(data.y))), 32, 4096)) {
    auto factored = factor_pivots(impl(gram_), data.landmarks, run);
    if (!factored) {
        refuse_covariance();
    }
    std::tie(result.lower, raised_) = std::move(*factored);
    result.jitter = safe_jitter(arma::mean(arma::vec(impl(gram_).diagonal(data.landmarks))),
                                hyperparameters.noise * data.shares.min());
    roots_ = 1 / arma::sqrt(hyperparameters.noise * data.shares + result.jitter);
    result.method = "Titsias's bound";
    solve();
}

void SparseStep::for_each_block(const BlockUser& use) const {
    for (Index first = 0; first < data_.size(); first += step_) {
        const Index height = std::min(step_, data_.size() - first);
        const IndexSpan rows = IndexSpan(data_.rows).subspan(first, height);
        const arma::vec roots = roots_.subvec(first, first + height - 1);
        arma::mat psi = blank_matrix(height, rank_ + 1);
        arma::mat features = columns_view(psi, 0, rank_);
        fill_block(impl(gram_), rows, data_.landmarks, features, run_);
        divide_by_transposed(features, result.lower, run_);
        psi.col(rank_).fill(data_.has_intercept ? 1 : 0);
        psi.each_col() %= roots;
        use(rows, roots, psi,
            arma::mat(data_.y.rows(first, first + height - 1).eval().each_col() % roots));
    }
}

void SparseStep::solve() {
    arma::mat& precision = result.precision;
    precision.zeros(rank_ + 1, rank_ + 1);
    arma::mat sums(rank_ + 1, data_.y.n_cols, arma::fill::zeros);
    arma::rowvec squares(data_.y.n_cols, arma::fill::zeros);
    for_each_block(
        [&](IndexSpan rows, const arma::vec& roots, const arma::mat& psi, const arma::mat& y) {
            precision += cross_product(psi, run_);
            sums += transposed_times(psi, y, run_);
            squares += arma::sum(arma::square(y), 0);
            missed_ += arma::dot(arma::vec(impl(gram_).diagonal(rows)), arma::square(roots));
        });
    // The intercept's entry is in other units, and may be large enough to swamp the rest.
    missed_ -= arma::accu(arma::vec(precision.diag()).head(rank_));
    precision.diag() += 1;
    precision(rank_, rank_) = data_.has_intercept ? arma::dot(roots_, roots_) : 1; // b has no prior
    weights_ = Cholesky::of_nearly_definite(precision, run_).solve(sums);
    inner_ = Cholesky::of_nearly_definite(precision(0, 0, arma::size(rank_, rank_)), run_);
    const double logs = complexity() - 2 * arma::accu(arma::log(roots_)) +
                        static_cast<double>(data_.size()) * std::log(2 * std::numbers::pi);
    result.squares = squares - arma::sum(sums % weights_, 0);
    result.value = -(arma::accu(result.squares) + static_cast<double>(data_.y.n_cols) * logs) / 2;
    result.coefficients = divide_by_lower(result.lower, weights_.head_rows(rank_), true);
    result.intercepts = weights_.row(rank_);
}

arma::vec SparseStep::leverages() const {
    const arma::mat explained = arma::eye(rank_, rank_) - Cholesky(*inner_).inverse(run_);
    arma::vec all(data_.size());
    Index first = 0;
    for_each_block(
        [&](IndexSpan rows, const arma::vec& roots, const arma::mat& psi, const arma::mat&) {
            const arma::mat features = columns_view(psi, 0, rank_);
            all.subvec(first, arma::size(roots)) =
                arma::vec(impl(gram_).diagonal(rows)) % arma::square(roots) -
                arma::sum(times(features, explained, run_) % features, 1);
            first += std::ssize(rows);
        });
    return all;
}

/// With T targets and α = D⁻¹(y − b − Φw), the gradient in K is (α·wᵀ + T·D⁻¹Φ(I − B⁻¹))·L⁻¹
/// against the landmarks, −½·L⁻ᵀ(w·wᵀ + T·(B − 2I + B⁻¹))·L⁻¹ among them, and −T/2·D⁻¹ on the
/// diagonal.
void SparseStep::add_gradient(const std::vector<bool>& wanted, const arma::vec& signs,
                              double count) {
    KernelGradient gradient(hyperparameters_.kernel, data_.all, wanted, run_);
    arma::mat inverse_factor = arma::eye(rank_, rank_); // L⁻¹
    divide_by_transposed(inverse_factor, result.lower, run_);
    arma::inplace_trans(inverse_factor);
    const arma::mat explained = arma::eye(rank_, rank_) - std::move(*inner_).inverse(run_);
    const arma::mat across = count * times(explained, inverse_factor, run_);
    const arma::mat mean = result.coefficients.t().eval().each_col() % signs;
    double errors = 0;
    for_each_block([&](IndexSpan rows, const arma::vec& roots, const arma::mat& psi, arma::mat y) {
        add_product(y, -1, psi, weights_, run_);
        errors += arma::dot(arma::sum(arma::square(y), 0), signs);
        arma::mat dl_dknm = times(columns_view(psi, 0, rank_), across, run_);
        add_product(dl_dknm, 1, y, mean, run_);
        dl_dknm.each_col() %= roots;
        gradient.add_block(rows, data_.landmarks, dl_dknm);
        gradient.add_diagonal(rows, -count / 2 * arma::square(roots));
    });
    const double in_noise =
        (errors + count * (arma::trace(explained) + missed_ - static_cast<double>(data_.size()))) /
        2;
    const auto whitened = [&] { // B − 2I + B⁻¹
        return arma::mat(result.precision(0, 0, arma::size(rank_, rank_)) - explained -
                         arma::eye(rank_, rank_));
    };
    arma::mat dl_dkmm = times(whitened(), inverse_factor, run_);
    dl_dkmm = transposed_times(inverse_factor, dl_dkmm, run_);
    dl_dkmm *= -count / 2;
    add_product(dl_dkmm, -0.5, result.coefficients, mean, run_);
    dl_dkmm.diag() *= 1 + raised_;
    gradient.add_block(data_.landmarks, data_.landmarks, dl_dkmm);
    const double noise = hyperparameters_.noise;
    result.gradient =
        arma::join_cols(gradient.total(), arma::vec{noise > 0 ? in_noise / noise : 0});
}

namespace {

class SparseInference final : public Inference {
public:
    SparseInference(const Data& data, const Run& run)
        : data_(data), run_(claim_for_landmarks(data, 1, run)) {}

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override {
        SparseStep step(data_, hyperparameters, run_);
        if (wanted != nullptr) {
            step.add_gradient(*wanted, arma::ones(data_.y.n_cols),
                              static_cast<double>(data_.y.n_cols));
        }
        return std::move(step.result);
    }

private:
    const Data& data_;
    Run run_;
};

} // namespace

std::unique_ptr<Inference> make_sparse_inference(const Data& data, const Run& run) {
    return std::make_unique<SparseInference>(data, run);
}

} // namespace mercer::detail::gp
