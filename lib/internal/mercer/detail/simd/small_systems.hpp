#pragma once

#include <mercer/forward.hpp>

/// Small symmetric systems of one size, side by side, with one in each lane of a vector register.
///
/// Entry i of a vector is the `system_lanes` numbers from `i·system_lanes`. A matrix is its lower
/// triangle, row by row, and its entry (i, j) is at `packed_place(i, j)`.
namespace mercer::detail::simd {

inline constexpr Index system_lanes = 8;

constexpr Index packed_place(Index i, Index j) { return (i * (i + 1) / 2 + j) * system_lanes; }

/// matrixᵢⱼ = xᵢ − xⱼ
void pair_differences(const double* x, Index size, double* matrix);
/// matrixᵢⱼ += (xᵢ − xⱼ)²
void add_squared_differences(const double* x, Index size, double* matrix);
/// matrixᵢⱼ = aᵢ·bⱼ + aⱼ·bᵢ, and half of that on the diagonal.
void symmetric_products(const double* a, const double* b, Index size, double* matrix);
/// For each j < i, adds gᵢⱼ to `sums`ᵢ and takes it from `sums`ⱼ. If `x` is given, gᵢⱼ is first
/// multiplied by the derivative of (xᵢ − xⱼ)² in xᵢ.
void add_opposite_sums(const double* g, const double* x, Index size, double* sums);

/// Replaces the matrix with its Cholesky factor L, with the reciprocals of L's diagonal. Where a
/// matrix is not positive definite, the last of those is not finite.
void factor_systems(double* matrix, Index size);
/// b = L⁻¹·b. A smaller size takes the leading part of the factor.
void forward_substitute_systems(const double* factor, Index size, double* b);
/// b = L⁻ᵀ·b
void back_substitute_systems(const double* factor, Index size, double* b);

} // namespace mercer::detail::simd
