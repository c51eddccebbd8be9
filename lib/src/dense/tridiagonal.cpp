// A tridiagonal matrix is two halves and a correction of rank one. In the halves' eigenvectors it
// is diag(d) + ρ·zzᵀ, whose eigenvalues are the roots of the secular equation.

#include "dense/tridiagonal.hpp"

namespace mercer::detail {
namespace {

constexpr Index leaf_size = 64;

/// The eigenpairs of diag(d) + ρ·zzᵀ, for rising d and a unit z with no zeros.
Eigenpairs solve_secular(const arma::vec& d, const arma::vec& z, double rho, const Run& run) {
    const Index size = rows_of(d);
    Eigenpairs result{arma::vec(size), blank_matrix(size, size)};
    arma::mat& gaps = result.vectors;
    const double cycles = 20 * static_cast<double>(size);
    run.parallel(size, cycles, [&](Index j) {
        run.check();
        result.values[j] = blas::secular_root(size, j, d.memptr(), z.memptr(), rho, gaps.colptr(j));
    });
    require_decomposable(result.values.is_finite());
    if (size < 3) {
        return result;
    }
    // The z of which the computed roots are exact gives orthogonal vectors (Gu and Eisenstat).
    constexpr Index step = 256;
    arma::vec exact = -gaps.diag();
    run.parallel(divide_up(size, step), step * cycles, [&](Index piece) {
        run.check();
        for (Index j = 0; j < size; ++j) {
            for (Index i = piece * step; i < std::min(size, (piece + 1) * step); ++i) {
                exact[i] *= i == j ? 1 : gaps.at(i, j) / (d[i] - d[j]);
            }
        }
    });
    exact = arma::sign(z) % arma::sqrt(exact);
    run.parallel(size, cycles,
                 [&](Index j) { gaps.col(j) = arma::normalise(exact / gaps.col(j)); });
    return result;
}

/// Returns the directions that the correction moves, by rising d. It leaves out those with no part
/// in z, and rotates a pair with equal d until one of them has none.
arma::uvec deflate(arma::vec& d, arma::vec& z, double rho, blas::View q) {
    const double tolerance = 4 * arma::datum::eps * std::max(arma::abs(d).max(), rho);
    Indices moved;
    for (const arma::uword i : arma::uvec(arma::stable_sort_index(d))) {
        if (rho * std::abs(z[i]) <= tolerance) {
            continue;
        }
        if (!moved.empty()) {
            const Index last = moved.back();
            const double length = std::hypot(z[last], z[i]);
            const double c = z[i] / length;
            const double s = z[last] / length;
            if (std::abs((d[i] - d[last]) * c * s) <= tolerance) {
                double* const x = q.data + last * q.stride;
                double* const y = q.data + i * q.stride;
                for (Index r = 0; r < q.rows; ++r) {
                    std::tie(x[r], y[r]) = std::pair(c * x[r] - s * y[r], s * x[r] + c * y[r]);
                }
                const double shift = s * s * (d[i] - d[last]);
                d[last] += shift;
                d[i] -= shift;
                z[i] = length;
                moved.pop_back();
            }
        }
        moved.push_back(static_cast<Index>(i));
    }
    return to_uvec(moved);
}

/// Solves `size` rows from `first`: their diagonal becomes eigenvalues, and their block of
/// `vectors` the eigenvectors.
void solve_rows(Tridiagonal& t, Index first, Index size, arma::mat& vectors, const Run& run) {
    const arma::span rows(first, first + size - 1);
    if (size <= leaf_size) {
        arma::mat dense = arma::diagmat(t.diagonal(rows));
        dense.diag(1) = t.beside.subvec(first, first + size - 2);
        dense = arma::symmatu(dense);
        const Eigenpairs pairs = eigendecompose(dense, run);
        t.diagonal(rows) = pairs.values;
        vectors(rows, rows) = pairs.vectors;
        return;
    }
    const Index half = size / 2;
    const Index middle = first + half;
    const double link = t.beside[middle - 1];
    t.diagonal.subvec(middle - 1, middle) -= std::abs(link);
    run.parallel(2, heavy_task, [&](Index side) {
        solve_rows(t, side == 0 ? first : middle, side == 0 ? half : size - half, vectors, run);
    });

    arma::vec d = t.diagonal(rows);
    arma::vec z = (vectors(middle - 1, rows) + (link < 0 ? -1 : 1) * vectors(middle, rows)).t() /
                  std::sqrt(2);
    const double rho = 2 * std::abs(link);
    const arma::uvec moved = deflate(d, z, rho, view_of(vectors).block(first, first, size, size));
    if (!moved.is_empty()) {
        const double length = arma::norm(z(moved));
        const Eigenpairs inner =
            solve_secular(d(moved), z(moved) / length, rho * length * length, run);
        d(moved) = inner.values;
        constexpr Index step = 128;
        const arma::uvec columns = moved + first;
        run.parallel(divide_up(size, step), heavy_task, [&](Index piece) {
            run.check();
            const arma::uvec some =
                to_uvec(sequence(std::min(step, size - piece * step), first + piece * step));
            vectors(some, columns) = times(vectors(some, columns), inner.vectors, Run::serial());
        });
    }
    t.diagonal(rows) = d;
}

} // namespace

Eigenpairs divide_and_conquer(Tridiagonal t, const Run& run) {
    const Index size = rows_of(t.diagonal);
    arma::mat vectors = blank_matrix(size, size);
    vectors.zeros();
    solve_rows(t, 0, size, vectors, run);
    return {std::move(t.diagonal), std::move(vectors)};
}

} // namespace mercer::detail
