// All the eigenpairs of a symmetric matrix. LAPACK's own driver cannot be stopped and could use
// only OpenBLAS's threads, so a large matrix takes the same steps here: Householder reflections
// make it tridiagonal, and the eigenvectors of that are reflected back.

#include "dense/tridiagonal.hpp"

namespace mercer::detail {
namespace {

/// LAPACK is done with a matrix of this size in a few hundredths of a second.
constexpr Index largest_direct = 400;

/// Turns x into the v for which (I − vvᵀ)·x has only its first entry, and returns that entry.
double make_reflector(arma::subview_col<double> x) {
    const double length = arma::norm(x);
    if (length < 1e-100) {
        x.zeros();
        return 0;
    }
    const double image = x[0] < 0 ? length : -length;
    x[0] -= image;
    x /= std::sqrt(length * std::abs(x[0]));
    return image;
}

/// a·v, from the lower triangle of `a`. Each strip is used twice while it is in the cache.
arma::vec symmetric_product(blas::View a, blas::View v, const Run& run) {
    constexpr Index step = 32;
    const Index n = a.rows;
    arma::mat sums(n, std::min(run.threads(), divide_up(n, 8 * step)), arma::fill::zeros);
    run.parallel(columns_of(sums), static_cast<double>(n * n) / 4, [&](Index worker) {
        const blas::View out = view_of(sums).block(0, worker, n, 1);
        for (Index first = worker * step; first < n; first += columns_of(sums) * step) {
            const Index width = std::min(step, n - first);
            const Index rest = first + width;
            const blas::View below = a.block(rest, first, n - rest, width);
            const blas::View own = v.block(first, 0, width, 1);
            blas::add_symmetric_product(out.block(first, 0, width, 1),
                                        a.block(first, first, width, width), own);
            blas::multiply_add(out.block(rest, 0, n - rest, 1), 1, below, own);
            blas::multiply_add(out.block(first, 0, width, 1), 1, below.t(),
                               v.block(rest, 0, n - rest, 1));
        }
    });
    return arma::sum(sums, 1);
}

/// Leaves each column's reflector below the diagonal of `a`. A reflection subtracts vwᵀ + wvᵀ from
/// the matrix; those of a panel of columns are kept as left·rightᵀ, and subtracted together.
Tridiagonal tridiagonalize(arma::mat& a, const Run& run) {
    constexpr Index panel = 32;
    const Index n = rows_of(a);
    const blas::View all = view_of(a);
    Tridiagonal t{arma::vec(n), arma::vec(n, arma::fill::zeros)};
    arma::mat left(n, 2 * panel, arma::fill::zeros);
    arma::mat right = left;
    const auto subtract_pending = [&](Index column, Index width, Index pending) {
        blas::multiply_add(all.block(column, column, n - column, width), -1,
                           view_of(left).block(column, 0, n - column, pending),
                           view_of(right).block(column, 0, width, pending).t());
    };
    for (Index column = 0; column < n; ++column) {
        run.check();
        const Index pending = 2 * (column % panel);
        subtract_pending(column, 1, pending);
        t.diagonal[column] = a.at(column, column);
        const Index next = column + 1;
        const Index rest = n - next;
        if (rest == 0) {
            break;
        }
        t.beside[column] = make_reflector(a.col(column).tail(rest));
        const arma::vec v = a.col(column).tail(rest);
        arma::vec w = symmetric_product(all.block(next, next, rest, rest), view_of(v), run);
        arma::vec parts(pending, arma::fill::zeros);
        blas::multiply_add(view_of(parts), 1, view_of(right).block(next, 0, rest, pending).t(),
                           view_of(v));
        blas::multiply_add(view_of(w), -1, view_of(left).block(next, 0, rest, pending),
                           view_of(parts));
        w -= arma::dot(w, v) / 2 * v;
        left(next, pending, arma::size(rest, 2)) = arma::join_rows(v, w);
        right(next, pending, arma::size(rest, 2)) = arma::join_rows(w, v);
        if (next % panel == 0) {
            constexpr Index step = 128;
            run.parallel(divide_up(rest, step), heavy_task, [&](Index piece) {
                subtract_pending(next + piece * step, std::min(step, rest - piece * step),
                                 2 * panel);
            });
            run.report("decomposing",
                       1 - std::pow(static_cast<double>(rest) / static_cast<double>(n), 3));
        }
    }
    return t;
}

/// Applies the reflectors to `vectors`, last first. Several together are I − V·T⁻¹·Vᵀ, where T is
/// the upper triangle of VᵀV with ones on its diagonal.
void reflect_back(const arma::mat& reflectors, arma::mat& vectors, const Run& run) {
    constexpr Index panel = 96;
    constexpr Index step = 192;
    const Index n = rows_of(vectors);
    for (Index first = (n - 2) / panel * panel; first >= 0; first -= panel) {
        const Index height = n - first - 1;
        const Index width = std::min(panel, height);
        arma::mat v = reflectors(first + 1, first, arma::size(height, width));
        v.head_rows(width) = arma::trimatl(v.head_rows(width).eval());
        arma::mat t(width, width, arma::fill::zeros);
        blas::add_square(view_of(t), 1, view_of(v).t());
        t.diag().ones();
        run.parallel(divide_up(n, step), heavy_task, [&](Index piece) {
            run.check();
            const blas::View some = view_of(vectors).block(first + 1, piece * step, height,
                                                           std::min(step, n - piece * step));
            arma::mat parts(width, some.columns, arma::fill::zeros);
            blas::multiply_add(view_of(parts), 1, view_of(v).t(), some);
            blas::divide_on_left(view_of(t), blas::Triangle::upper, view_of(parts));
            blas::multiply_add(some, -1, view_of(v), view_of(parts));
        });
    }
}

/// A power of two near the largest entry, by which the matrix can be divided exactly.
double scale_of(const arma::mat& a) {
    require_decomposable(a.is_finite());
    const double largest = std::max(a.max(), -a.min());
    return largest > 0 ? std::ldexp(1, std::ilogb(largest)) : 1;
}

} // namespace

Eigenpairs eigendecompose(const arma::mat& a, const Run& run) {
    blas::require_buffers();
    Eigenpairs pairs;
    if (rows_of(a) <= largest_direct) {
        const blas::Turn turn;
        require_decomposable(arma::eig_sym(pairs.values, pairs.vectors, a));
        return {arma::reverse(pairs.values), arma::fliplr(pairs.vectors)};
    }
    const double scale = scale_of(a);
    arma::mat reflectors = a / scale;
    pairs = divide_and_conquer(tridiagonalize(reflectors, run), run);
    reflect_back(reflectors, pairs.vectors, run);
    reflectors.reset();
    const arma::uvec order = arma::stable_sort_index(pairs.values, "descend");
    return {scale * pairs.values(order), pairs.vectors.cols(order)};
}

arma::vec eigenvalues(const arma::mat& a, const Run& run) {
    blas::require_buffers();
    if (rows_of(a) <= largest_direct) {
        arma::vec values;
        const blas::Turn turn;
        require_decomposable(arma::eig_sym(values, a));
        return arma::reverse(values);
    }
    const double scale = scale_of(a);
    arma::mat reflectors = a / scale;
    Tridiagonal t = tridiagonalize(reflectors, run);
    require_decomposable(
        blas::tridiagonal_eigenvalues(rows_of(a), t.diagonal.memptr(), t.beside.memptr()));
    return scale * arma::reverse(t.diagonal);
}

} // namespace mercer::detail
