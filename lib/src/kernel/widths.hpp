#pragma once

#include <mercer/detail/program.hpp>

namespace mercer::detail {

/// The value of a width, in that unit, at which it spans the median distance between the builder's
/// samples.
double median_width(const Builder& x, const KernelType& type, Unit unit);

} // namespace mercer::detail
