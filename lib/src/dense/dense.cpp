#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/indices.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/machine.hpp>

namespace mercer::detail {
namespace {

/// One task does about this many multiply-adds at most, so that a stop is prompt.
constexpr double task_size = 2e9;

/// c += scale·a·b, shared out by the rows of c.
void accumulate_product(arma::mat& c, double scale, blas::View a, const arma::mat& b,
                        const Run& run) {
    if (c.is_empty() || b.is_empty()) {
        return;
    }
    const Index rows = rows_of(c);
    const auto per_row = static_cast<double>(b.n_elem);
    // Tall products are cut finer than the threads, so that a slow one holds up no other.
    const Index share = divide_up(rows, run.threads());
    const Index step = round_up(std::min({share, std::max<Index>(share / 8, 264),
                                          static_cast<Index>(task_size / per_row) + 128}),
                                8);
    run.parallel(divide_up(rows, step), static_cast<double>(step) * per_row / 4, [&](Index piece) {
        run.check();
        const Index first = piece * step;
        const Index count = std::min(step, rows - first);
        blas::multiply_add(view_of(c).block(first, 0, count, columns_of(c)), scale,
                           a.is_transposed ? a.block(0, first, a.rows, count)
                                           : a.block(first, 0, count, a.columns),
                           view_of(b));
    });
}

/// aᵀ·b for tall a and b, shared out by their rows, since the result has too few.
arma::mat sum_over_rows(const arma::mat& a, const arma::mat& b, Index parts, const Run& run) {
    std::vector<arma::mat> sums(parts);
    const auto each = static_cast<double>(a.n_cols * b.n_cols);
    const Index step = static_cast<Index>(task_size / each) + 128;
    run.parallel(parts, each * static_cast<double>(divide_up(rows_of(a), parts)) / 4,
                 [&](Index part) {
                     sums[part].zeros(a.n_cols, b.n_cols);
                     const Index end = rows_of(a) * (part + 1) / parts;
                     for (Index first = rows_of(a) * part / parts; first < end; first += step) {
                         run.check();
                         const Index count = std::min(step, end - first);
                         blas::multiply_add(view_of(sums[part]), 1,
                                            view_of(a).block(first, 0, count, columns_of(a)).t(),
                                            view_of(b).block(first, 0, count, columns_of(b)));
                     }
                 });
    for (; sums.size() > 1; sums.pop_back()) {
        sums.front() += sums.back();
    }
    return std::move(sums.front());
}

} // namespace

arma::mat blank_matrix(Index rows, Index columns) {
    arma::mat result(rows, columns, arma::fill::none);
    prefer_huge_pages(result.memptr(), 8 * rows * columns);
    return result;
}

arma::mat columns_view(const arma::mat& a, Index first, Index count) {
    return {const_cast<double*>(a.memptr()) + first * rows_of(a), a.n_rows,
            static_cast<arma::uword>(count), false, true};
}

void add_product(arma::mat& c, double scale, const arma::mat& a, const arma::mat& b,
                 const Run& run) {
    accumulate_product(c, scale, view_of(a), b, run);
}

arma::mat times(const arma::mat& a, const arma::mat& b, const Run& run) {
    arma::mat c(a.n_rows, b.n_cols, arma::fill::zeros);
    accumulate_product(c, 1, view_of(a), b, run);
    return c;
}

arma::mat transposed_times(const arma::mat& a, const arma::mat& b, const Run& run) {
    const Index parts = std::min(run.threads(), rows_of(a) / 256);
    const Index bytes = 8 * parts * columns_of(a) * columns_of(b);
    if (parts > 1 && columns_of(a) < 64 * parts && bytes > 0 && bytes <= run.batch_bytes()) {
        return sum_over_rows(a, b, parts, run);
    }
    arma::mat c(a.n_cols, b.n_cols, arma::fill::zeros);
    accumulate_product(c, 1, view_of(a).t(), b, run);
    return c;
}

arma::mat cross_product(const arma::mat& a, const Run& run) {
    const Index size = columns_of(a);
    const Index step = std::clamp<Index>(round_up(size / 6, 8), 64, 512);
    arma::mat c(size, size, arma::fill::zeros);
    for (Index first = 0; first < size; first += step) { // the upper triangle, a band at a time
        const Index end = std::min(size, first + step);
        c.submat(0, first, end - 1, end - 1) =
            transposed_times(columns_view(a, 0, end), columns_view(a, first, end - first), run);
    }
    c = arma::symmatu(c);
    return c;
}

void divide_by_transposed(arma::mat& a, const arma::mat& lower, const Run& run) {
    constexpr Index step = 1024;

    run.parallel(divide_up(rows_of(a), step), static_cast<double>(step * lower.n_elem) / 8,
                 [&](Index piece) {
                     run.check();
                     const Index count = std::min(step, rows_of(a) - piece * step);
                     blas::divide_on_right(view_of(a).block(piece * step, 0, count, columns_of(a)),
                                           view_of(lower).t(), blas::Triangle::lower);
                 });
}

arma::mat divide_by_lower(const arma::mat& lower, arma::mat a, bool transpose) {
    blas::divide_on_left(transpose ? view_of(lower).t() : view_of(lower), blas::Triangle::lower,
                         view_of(a));
    return a;
}

void add_outer_products(arma::mat& c, const arma::mat& a) {
    blas::add_square(view_of(c), 1, view_of(a));
}

double leading_sign(const arma::vec& v) {
    const arma::uvec first = arma::find(arma::abs(v) >= (1 - 1e-4) * arma::abs(v).max(), 1);
    return v[first[0]] < 0 ? -1 : 1;
}

bool fits_squares(Index n, double copies, const Run& run) {
    return n <= 64 || copies * 8 * std::pow(n, 2) <= static_cast<double>(run.memory());
}

void require_eigendecomposition(std::string_view purpose, Index n, const Run& run) {
    if (!fits_squares(n, eigendecomposition_copies, run)) {
        fail("{} decomposes the whole Gram matrix, which takes {:.0f} MB for {} samples, but the "
             "memory budget is {} MB",
             purpose, std::ceil(eigendecomposition_copies * 8 * std::pow(n, 2) / 0x1p20), n,
             run.memory() >> 20);
    }
}

void require_decomposable(bool holds) {
    if (!holds) {
        fail("the Gram matrix cannot be decomposed, since it overflows double precision: rescale "
             "the "
             "samples");
    }
}

} // namespace mercer::detail
