#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/dense/jitter.hpp>

namespace mercer::detail {
namespace {

using blas::Triangle;
using blas::View;

/// Wide bands make quicker products, and narrow ones give the threads more to share.
Index band_width(Index n) { return n > 3000 ? 240 : n > 1200 ? 144 : 96; }

/// Replaces a small matrix's upper triangle with R, on the calling thread.
bool factor_corner(View a) {
    const Index n = a.rows;
    if (n > 24) {
        const Index half = round_up(n / 2, 8);
        const View band = a.block(0, half, half, n - half);
        const View rest = a.block(half, half, n - half, n - half);
        if (!factor_corner(a.block(0, 0, half, half))) {
            return false;
        }
        blas::divide_on_left(a.block(0, 0, half, half).t(), Triangle::upper, band);
        blas::add_square(rest, -1, band.t());
        return factor_corner(rest);
    }
    for (Index j = 0; j < n; ++j) {
        double* const own = a.data + j * a.stride;
        for (Index i = 0; i <= j; ++i) {
            const double* const other = a.data + i * a.stride;
            const double left = own[i] - std::inner_product(own, own + i, other, 0.0);
            own[i] = i < j ? left / other[i] : std::sqrt(left);
        }
        if (!(own[j] > 0) || !std::isfinite(own[j])) {
            return false;
        }
    }
    return true;
}

/// Calls `task(first, count)` for each piece of [0, size), handing them out in order.
void for_each_piece(Index size, Index step, const Run& run,
                    const std::function<void(Index, Index)>& task) {
    const Index count = divide_up(size, step);
    run.deal(count, count, heavy_task, [&](Index, Index piece) {
        run.check();
        task(piece * step, std::min(step, size - piece * step));
    });
}

} // namespace

bool factor_in_place(View a, const Run& run) {
    const Index n = a.rows;
    const Index step = band_width(n);
    bool is_definite = factor_corner(a.block(0, 0, std::min(step, n), std::min(step, n)));
    for (Index first = 0, rest = step; rest < n && is_definite; first = rest, rest += step) {
        for_each_piece(n - rest, step, run, [&](Index left, Index width) {
            blas::divide_on_left(a.block(first, first, step, step).t(), Triangle::upper,
                                 a.block(first, rest + left, step, width));
        });
        // The next corner is factored while the other threads update the longest columns.
        const Index blocks = divide_up(n - rest, step);
        for_each_piece(blocks, 1, run, [&](Index turn, Index) {
            const Index left = rest + (blocks - turn) % blocks * step;
            const View own = a.block(first, left, step, std::min(step, n - left));
            const View corner = a.block(left, left, own.columns, own.columns);
            blas::multiply_add(a.block(rest, left, left - rest, own.columns), -1,
                               a.block(first, rest, step, left - rest).t(), own);
            blas::add_square(corner, -1, own.t());
            if (turn == 0) {
                is_definite = factor_corner(corner);
            }
        });
        if (n > 3000) {
            run.report("factoring",
                       1 - std::pow(static_cast<double>(n - rest) / static_cast<double>(n), 3));
        }
    }
    return is_definite;
}

std::optional<Cholesky> Cholesky::of(arma::mat a, const Run& run) {
    if (!factor_in_place(view_of(a), run)) {
        return {};
    }
    Cholesky result;
    result.factor_ = std::move(a);
    return result;
}

Cholesky Cholesky::of_nearly_definite(arma::mat a, const Run& run) {
    require_decomposable(a.is_finite());
    const arma::vec diagonal = a.diag();
    const arma::vec sizes = arma::abs(diagonal) + std::numeric_limits<double>::min();
    const auto factors = [&](double jitter) {
        if (jitter > 0) { // the last attempt has left the lower triangle as it was
            a = arma::symmatl(a);
            a.diag() = diagonal + jitter * sizes;
        }
        return factor_in_place(view_of(a), run);
    };
    require_decomposable(find_jitter(factors, 0, 1e300).has_value());
    Cholesky result;
    result.factor_ = std::move(a);
    return result;
}

arma::mat Cholesky::solve(arma::mat b) const { return second_half(first_half(std::move(b))); }

arma::mat Cholesky::first_half(arma::mat b) const {
    blas::divide_on_left(view_of(factor_).t(), Triangle::upper, view_of(b));
    return b;
}

arma::mat Cholesky::second_half(arma::mat b) const {
    blas::divide_on_left(view_of(factor_), Triangle::upper, view_of(b));
    return b;
}

double Cholesky::least_condition() const {
    return std::pow(factor_.diag().max() / factor_.diag().min(), 2);
}

double Cholesky::log_determinant() const { return 2 * arma::accu(arma::log(factor_.diag())); }

arma::mat Cholesky::inverse(const Run& run) && {
    invert_in_place(factor_, run);
    return std::move(factor_);
}

// One sweep makes X = R⁻¹ and X·Xᵀ together (Bientinesi, Gunter and van de Geijn, 2008). After a
// band of columns of X is complete, it adds to the product on its left and to X on its right.
void invert_in_place(arma::mat& factor, const Run& run) {
    const View a = view_of(factor);
    const Index n = a.rows;
    const Index step = band_width(n);
    for (Index first = 0; first < n; first += step) {
        const Index width = std::min(step, n - first);
        const View corner = a.block(first, first, width, width);
        const View above = a.block(0, first, first, width); // the negative of X there, once divided
        for_each_piece(first, step, run, [&](Index top, Index height) {
            blas::divide_on_right(above.block(top, 0, height, width), corner, Triangle::upper);
        });
        arma::mat own = arma::eye(width, width);
        const Index blocks = divide_up(n, step);
        for_each_piece(blocks, 1, run, [&](Index turn, Index) {
            const Index left = (blocks - 1 - turn) * step;
            const Index count = std::min(step, n - left);
            if (left > first) {
                const View band = a.block(first, left, width, count);
                blas::multiply_add(a.block(0, left, first, count), -1, above, band);
                blas::divide_on_left(corner, Triangle::upper, band);
            } else if (left < first) {
                const View part = above.block(left, 0, count, width);
                blas::multiply_add(a.block(0, left, left, count), 1, above.block(0, 0, left, width),
                                   part.t());
                blas::add_square(a.block(left, left, count, count), 1, part);
            } else {
                blas::divide_on_right(view_of(own), corner, Triangle::upper);
                blas::divide_on_right(view_of(own), corner.t(), Triangle::upper);
            }
        });
        for_each_piece(first, step, run, [&](Index top, Index height) {
            blas::divide_on_right(above.block(top, 0, height, width), corner.t(), Triangle::upper);
            factor(top, first, arma::size(height, width)) *= -1;
        });
        factor(first, first, arma::size(own)) = own;
    }
    // Mirroring a square at a time uses each cache line that it reads in full.
    constexpr Index side = 64;
    for_each_piece(n, side, run, [&](Index first, Index width) {
        for (Index top = first; top < n; top += side) {
            for (Index j = first; j < first + width; ++j) {
                for (Index i = std::max(top, j + 1), end = std::min(top + side, n); i < end; ++i) {
                    a.data[i + j * n] = a.data[j + i * n];
                }
            }
        }
    });
}

} // namespace mercer::detail
