// Samples to and from Armadillo's matrices.

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

namespace mercer {

Samples detail::stored_like(const Samples& like, arma::mat vectors) {
    const auto* sparse = storage_if<SparseRows>(like);
    if (sparse == nullptr) {
        return Samples::columns(std::move(vectors));
    }
    SparseBuilder rows(static_cast<Index>(vectors.n_rows), sparse->first_number);
    for (arma::uword i = 0; i < vectors.n_cols; ++i, rows.end_row()) {
        for (Index j = 0; j < static_cast<Index>(vectors.n_rows); ++j) {
            rows.add(j, vectors.at(j, i));
        }
    }
    return rows.finish();
}

Samples Samples::rows(const arma::mat& x) { return columns(arma::mat(x.t())); }

Samples Samples::rows(const arma::sp_mat& x) { return columns(arma::sp_mat(x.t())); }

static Samples unpacked_columns(arma::mat x) {
    // A matrix over someone else's memory still points there after a move.
    const auto owner = x.mem_state == 0 ? std::make_shared<const arma::mat>(std::move(x))
                                        : std::make_shared<const arma::mat>(x);
    return detail::checked_samples(
        {static_cast<Index>(owner->n_rows), {owner->memptr(), owner->n_elem}, owner},
        static_cast<Index>(owner->n_cols));
}

Samples Samples::columns(arma::mat x) {
    return detail::packed_if_binary(unpacked_columns(std::move(x)));
}

Samples Samples::columns(const arma::sp_mat& x) {
    x.sync();
    return sparse({x.col_ptrs, x.col_ptrs + x.n_cols + 1},
                  {x.row_indices, x.row_indices + x.n_nonzero}, {x.values, x.values + x.n_nonzero},
                  static_cast<Index>(x.n_rows));
}

Samples Samples::precomputed(const arma::mat& values, std::vector<double> diagonal) {
    const Samples checked = unpacked_columns(values.t());
    if (!diagonal.empty()) {
        detail::require_one_per_sample("diagonal values", std::ssize(diagonal), checked.size());
        borrow(diagonal, 1);
    }
    const Index with_ids = values.is_square() ? checked.size() : 0;
    return detail::make_samples(
        detail::PrecomputedRows{*detail::storage_if<detail::DenseRows>(checked),
                                detail::sequence(with_ids), std::move(diagonal)},
        checked.size());
}

arma::mat Samples::to_matrix() const {
    const detail::Vectors x(*this);
    arma::mat result(x.size(), x.width(), arma::fill::zeros);
    for (Index i = 0; i < x.size(); ++i) {
        x[i].for_each([&](Index column, double value) { result.at(i, column) = value; });
    }
    return result;
}

} // namespace mercer
