#include "spectrum/witness.hpp"

namespace mercer::detail {

namespace {

/// Up to this many rows, every one is tried for removal.
constexpr Index few_rows = 48;

/// Positions in the witness, from the largest coefficient to the smallest.
Indices by_importance(const Witness& witness) {
    Indices order = sequence(std::ssize(witness.rows));
    std::ranges::stable_sort(order, std::greater(),
                             [&](Index k) { return std::abs(witness.coefficients[k]); });
    return order;
}

} // namespace

arma::mat symmetric_block(const GramNode& gram, IndexSpan rows, const Run& run) {
    arma::mat k = block(gram, rows, rows, run);
    for (arma::uword j = 0; j < k.n_cols; ++j) {
        run.check();
        for (arma::uword i = 0; i < j; ++i) {
            k.at(i, j) = k.at(j, i) = k.at(i, j) / 2 + k.at(j, i) / 2;
        }
    }
    return k;
}

Witness lowest_direction(const GramNode& gram, Indices rows, const Run& run) {
    std::ranges::sort(rows);
    const Eigenpairs pairs = eigendecompose(symmetric_block(gram, rows, run), run);
    return {std::move(rows), to_vector(pairs.vectors.tail_cols(1)), pairs.values.back()};
}

Witness lowest_direction(arma::mat k, double eigenvalue, double tolerance, const Run& run) {
    // Inverse iteration from just below the spectrum needs no more memory than its eigenvalues did.
    const Index n = rows_of(k);
    const double shift = 1.001 * eigenvalue - tolerance / 4;
    k.diag() -= shift;
    const Cholesky factor = Cholesky::of_nearly_definite(k, run);
    arma::vec a = Generator(run.seed()).matrix(n, 1);
    for (int step = 0; step < 30; ++step) {
        a = arma::normalise(factor.solve(a));
    }
    return {sequence(n), to_vector(a), arma::dot(a, times(k, a, run)) + shift};
}

Witness shorten(const GramNode& gram, Witness witness, double margin, const Run& run) {
    const auto try_rows = [&](IndexSpan kept) {
        Witness shorter = lowest_direction(gram, gather(witness.rows, kept), run);
        const bool holds = shorter.value < -margin;
        if (holds) {
            witness = std::move(shorter);
        }
        return holds;
    };
    // The most important rows alone, in growing numbers, while that goes on helping.
    for (Index count = 2;
         count < std::ssize(witness.rows) && fits_squares(count, eigendecomposition_copies, run);) {
        count = try_rows(IndexSpan(by_importance(witness)).first(count)) ? 2 : count + count / 2;
    }
    // Then one at a time, from the least important.
    for (Index spared = 0; std::ssize(witness.rows) <= few_rows &&
                           std::ssize(witness.rows) > std::max<Index>(spared, 1);) {
        Indices kept = by_importance(witness);
        kept.erase(kept.end() - 1 - spared);
        spared = try_rows(kept) ? 0 : spared + 1;
    }
    return witness;
}

} // namespace mercer::detail
