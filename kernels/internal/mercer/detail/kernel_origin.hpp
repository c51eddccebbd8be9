#pragma once

#include <mercer/kernel.hpp>

/// Dot products of samples that lie far from the origin, as years do. Beside a constant term,
/// moving the origin leaves a linear kernel, or a polynomial one with coef0 above 0, the same
/// functions to choose from.
namespace mercer::detail {

/// Whether some term of the kernel's sum is such a one.
bool has_movable_origin(const Kernel& kernel);
/// Whether all of those are linear. Then a fit with a free constant does not change at all.
bool moves_without_effect(const Kernel& kernel);

/// The kernel with those terms measured from the mean of `samples`. It stays as it is unless they
/// are dense vectors, or sparse ones of few features.
Kernel with_origin_at_mean(const Kernel& kernel, const Samples& samples);

} // namespace mercer::detail
