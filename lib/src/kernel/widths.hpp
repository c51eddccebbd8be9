#pragma once

#include <mercer/detail/kernel/program.hpp>

/// The widths that a kernel takes from the builder's samples. Samples that differ only by their
/// rounding count as equal.
namespace mercer::detail {

/// The default γ.
double width_from_variance(const Builder& x);
/// The value of a width, in that unit, at which it spans the median distance between samples.
double median_width(const Builder& x, const KernelType& type, Unit unit);
/// The same for half the distance within which 95% of the samples have three others. That joins
/// nearly every sample to its neighbours, and reaches across no gap much wider than theirs.
double neighbour_width(const Builder& x, const KernelType& type, Unit unit);

} // namespace mercer::detail
