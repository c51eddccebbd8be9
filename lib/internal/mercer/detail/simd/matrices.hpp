#pragma once

#include <mercer/forward.hpp>

/// The products and triangular solves that factorizations are made of. An OpenBLAS that is older
/// than the processor does not recognise it, and falls back to kernels of a fifth the speed; the
/// calls in blas.hpp then come here instead.
namespace mercer::detail::simd {

/// Entry (i, j) is at data[i·down + j·across], and one of the two steps is 1.
struct Strided {
    double* data;
    Index rows, columns, down, across;

    double& at(Index i, Index j) const { return data[i * down + j * across]; }
    Strided t() const { return {data, columns, rows, across, down}; }
    Strided block(Index row, Index column, Index height, Index width) const {
        return {data + row * down + column * across, height, width, down, across};
    }
};

/// c += scale·a·b. With `is_upper`, c is stored by columns and only its upper triangle changes.
void add_matrix_product(Strided c, double scale, Strided a, Strided b, bool is_upper = false);

/// The same for a few columns, where b and c are stored by columns.
void add_thin_product(Strided c, double scale, Strided a, Strided b);

/// b = b·t⁻¹, for the upper or the lower triangle of t.
void divide_by_triangle(Strided b, Strided t, bool is_upper);

} // namespace mercer::detail::simd
