#include <mercer/detail/solvers/shifted_gram.hpp>

namespace mercer::detail {

ShiftedGram ShiftedGram::plain(const Gram& gram, const arma::vec& diagonal) {
    return {gram, arma::conv_to<arma::vec>::from(diagonal < arma::datum::inf),
            arma::vec(diagonal).replace(arma::datum::inf, 1)};
}

ShiftedGram ShiftedGram::whitened(const Gram& gram, const arma::vec& diagonal) {
    const double shift = std::isfinite(diagonal.min()) ? diagonal.min() : 1;
    return {gram, arma::sqrt(shift / diagonal), arma::vec(gram.size(), arma::fill::value(shift))};
}

ShiftedGram ShiftedGram::penalised(const Gram& gram, const arma::vec& weights, double lambda,
                                   bool has_intercept) {
    ShiftedGram result(gram, arma::sqrt(weights),
                       arma::vec(gram.size(), arma::fill::value(lambda)));
    if (has_intercept) {
        result.direction_ = arma::normalise(result.roots);
    }
    return result;
}

arma::mat ShiftedGram::project(arma::mat v) const {
    if (is_projected()) {
        v.each_col(
            [&](arma::vec& column) { column -= arma::dot(direction_, column) * direction_; });
    }
    return v;
}

double ShiftedGram::log_determinant_change() const {
    return -2 * arma::accu(arma::log(arma::nonzeros(roots))) -
           arma::accu(arma::log(shifts(arma::find(roots == 0))));
}

void ShiftedGram::scale(arma::mat& columns, Index first) const {
    if (arma::any(roots != 1)) {
        for (arma::uword j = 0; j < columns.n_cols; ++j) {
            columns.col(j) %= roots[first + j] * roots.head(columns.n_rows);
        }
    }
}

arma::mat ShiftedGram::upper_triangle(const Run& run, arma::mat room) const {
    arma::mat m = rows_of(room) == size() ? std::move(room) : blank_matrix(size(), size());
    fill_upper(impl(gram), m, run);
    const bool is_weighted = arma::any(roots != 1);
    for (Index j = 0; j < size() && is_weighted; ++j) {
        m.col(j).head(j + 1) %= roots[j] * roots.head(j + 1);
    }
    if (is_projected()) { // with e the direction, P·M·P + c·eeᵀ = M − e·vᵀ − v·eᵀ
        arma::vec v(size(), arma::fill::zeros);
        for (Index j = 0; j < size(); ++j) { // M·e, from the upper triangle
            const std::span above(m.colptr(j), j);
            v[j] +=
                simd::dot(above, {direction_.memptr(), above.size()}) + m.at(j, j) * direction_[j];
            simd::accumulate(Values(above), 0, std::array<std::int32_t, 1>{}, {&direction_[j], 1},
                             {v.memptr(), above.size()});
        }
        const double along = arma::dot(direction_, v);
        const double typical = std::abs(arma::trace(m) - along) / static_cast<double>(size());
        v -= (along + (typical > 0 ? typical : 1)) / 2 * direction_;
        for (arma::uword j = 0; j < m.n_cols; ++j) {
            m.col(j).head(j + 1) -= v[j] * direction_.head(j + 1) + direction_[j] * v.head(j + 1);
        }
    }
    m.diag() += shifts;
    return m;
}

arma::mat ShiftedGram::columns(Index first, Index end, const Run& run) const {
    arma::mat m = blank_matrix(end, end - first);
    fill_block(impl(gram), sequence(end), sequence(end - first, first), m, run);
    scale(m, first);
    m.diag(-first) += shifts.subvec(first, end - 1);
    return m;
}

} // namespace mercer::detail
