#include "solvers/factor/woodbury.hpp"

#include <mercer/detail/dense/jitter.hpp>

namespace mercer::detail {

Woodbury::Woodbury(arma::mat factor, double shift, const Run& run)
    : size_(rows_of(factor)), rank_(columns_of(factor)), shift_(shift), factor_(std::move(factor)),
      cross_product_(cross_product(factor_, run)) {
    move_shift(shift, run);
}

void Woodbury::move_shift(double shift, const Run& run) {
    // With a smaller shift, the identity's subtraction would leave only rounding error.
    shift_ = std::max(shift, 10 * least_jitter * arma::trace(cross_product_) + 1e-300);
    core_ = {};
    factor_core(cross_product_, run);
}

Woodbury::Woodbury(const Features& features, const ShiftedGram& system, const Run& run)
    : size_(features.size()), rank_(features.rank()), shift_(system.shifts[0]), features_(features),
      roots_(system.roots) {
    arma::mat core = features.second_moment([&](Index i) { return roots_[i] * roots_[i]; }, run);
    core.resize(rank_, rank_); // without the constant feature
    factor_core(std::move(core), run);
}

void Woodbury::factor_core(arma::mat cross_product, const Run& run) {
    cross_product.diag() += shift_;
    core_ = Cholesky::of_nearly_definite(std::move(cross_product), run);
}

arma::mat Woodbury::factor_times(const arma::mat& w, const Run& run) const {
    if (!features_) {
        return times(factor_, w, run);
    }
    return features_->values(arma::resize(w, rank_ + 1, w.n_cols), run).each_col() % roots_;
}

arma::mat Woodbury::transposed_factor_times(const arma::mat& r, const Run& run) const {
    if (!features_) {
        return transposed_times(factor_, r, run);
    }
    const auto give = [&](Index i, const double*, double* amounts, double*) {
        std::transform(r.begin_row(i), r.end_row(i), amounts,
                       [&](double entry) { return roots_[i] * entry; });
    };
    return features_->sweep({}, columns_of(r), 0, give, run).sums.head_rows(rank_);
}

arma::mat Woodbury::solve(const arma::mat& r, const Run& run) const {
    return (r - factor_times(core_.solve(transposed_factor_times(r, run)), run)) / shift_;
}

double Woodbury::log_determinant() const {
    return static_cast<double>(size_ - rank_) * std::log(shift_) + core_.log_determinant();
}

arma::mat Woodbury::draw(Index count, std::uint64_t seed, const Run& run) const {
    Generator random(seed);
    const auto normal = [&](Index rows) {
        return arma::mat(rows, count).imbue([&] { return random.normal(); });
    };
    const arma::mat noise = std::sqrt(shift_) * normal(size_);
    return noise + factor_times(normal(rank_), run);
}

arma::vec Woodbury::inverse_diagonal(const Run& run) const {
    arma::vec result(size_);
    const Index step = features_->block_size(run);
    run.parallel(divide_up(size_, step), heavy_task, [&](Index piece) {
        run.check();
        const Indices some = sequence(std::min(step, size_ - piece * step), piece * step);
        const arma::span rows(some.front(), some.back());
        const arma::mat f = features_->columns(some).eval().each_row() % roots_(rows).t();
        result(rows) = (1 - arma::sum(f % core_.solve(f), 0).t()) / shift_;
    });
    return result;
}

} // namespace mercer::detail
