#include <mercer/detail/dense.hpp>

namespace mercer::detail {
namespace {

/// Replaces the upper triangle with R, a band of rows at a time, and leaves what is below it.
/// Returns whether the matrix was positive definite.
bool factor_in_place(arma::mat& a, const Run& run) {
    constexpr Index step = 256;
    blas::require_buffers();
    const Index n = rows_of(a);
    const blas::View all = view_of(a);
    for (Index first = 0; first < n; first += step) {
        const Index height = std::min(step, n - first);
        arma::mat corner = arma::symmatu(a(first, first, arma::size(height, height)));
        if (!arma::chol(corner, corner)) {
            return false;
        }
        for (Index j = 0; j < height; ++j) {
            std::copy_n(corner.colptr(j), j + 1, &a.at(first, first + j));
        }
        const Index rest = first + height;
        const Index blocks = divide_up(n - rest, step);
        const auto band = [&](Index block) {
            const Index left = rest + block * step;
            return all.block(first, left, height, std::min(step, n - left));
        };
        run.parallel(blocks, heavy_task, [&](Index block) {
            run.check();
            blas::divide_on_left(view_of(corner).t(), blas::Triangle::upper, band(block));
        });
        run.parallel(blocks, heavy_task, [&](Index turn) {
            run.check();
            const Index block =
                turn % 2 == 0 ? blocks - 1 - turn / 2 : turn / 2; // long and short in turn
            const blas::View own = band(block);
            const Index left = rest + block * step;
            blas::multiply_add(all.block(rest, left, left - rest, own.columns), -1,
                               all.block(first, rest, height, left - rest).t(), own);
            blas::add_square(all.block(left, left, own.columns, own.columns), -1, own.t());
        });
        if (blocks > 4) {
            run.report("factoring",
                       1 - std::pow(static_cast<double>(n - rest) / static_cast<double>(n), 3));
        }
    }
    return true;
}

} // namespace

std::optional<Cholesky> Cholesky::of(arma::mat a, const Run& run) {
    if (!factor_in_place(a, run)) {
        return {};
    }
    Cholesky result;
    result.factor_ = std::move(a);
    return result;
}

Cholesky Cholesky::of_nearly_definite(arma::mat a, const Run& run) {
    require_decomposable(a.is_finite());
    arma::vec diagonal = a.diag();
    const arma::vec sizes = arma::abs(diagonal) + std::numeric_limits<double>::min();
    for (double jitter = 1e-15; !factor_in_place(a, run); jitter *= 100) {
        diagonal += jitter * sizes;
        a = arma::symmatl(a);
        a.diag() = diagonal;
    }
    Cholesky result;
    result.factor_ = std::move(a);
    return result;
}

arma::mat Cholesky::solve(arma::mat b) const {
    blas::divide_on_left(view_of(factor_).t(), blas::Triangle::upper, view_of(b));
    blas::divide_on_left(view_of(factor_), blas::Triangle::upper, view_of(b));
    return b;
}

double Cholesky::least_condition() const {
    return std::pow(factor_.diag().max() / factor_.diag().min(), 2);
}

} // namespace mercer::detail
