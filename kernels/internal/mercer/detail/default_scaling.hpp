#pragma once

#include <mercer/detail/run/peers.hpp>
#include <mercer/kernel.hpp>
#include <mercer/samples.hpp>

/// When the front ends standardise vectors without being asked. Neither rule touches a kernel that
/// keeps its units, holds a user's function, or has a width that the user gave in those units.
namespace mercer::detail {

/// For samples whose features may share a unit, such as pixels: only if their spreads differ
/// twentyfold, or their means lie far apart beside them, over all the processes.
Kernel standardized_if_unlike(const Kernel& kernel, const Samples& x,
                              const Peers& peers = *Peers::alone());

/// For samples that stand for a table. Dense ones are standardised, unless they are all 0 and 1.
Kernel standardized_as_table(const Kernel& kernel, const Samples& x);

} // namespace mercer::detail
