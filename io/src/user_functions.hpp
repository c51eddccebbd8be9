#pragma once

#include <mercer/detail/kernel/program.hpp>

/// A model file names a user's functions but cannot hold them. It holds a few of the kernel's
/// values instead, by which loading tells whether it was given the same functions.
namespace mercer::detail {

/// Those values, between some samples of a basis. None if the kernel has no user's function, or
/// cannot be evaluated on the basis alone.
std::vector<double> check_values(const BoundKernel& basis);

/// The kernel of that text, with its functions from `known`. Throws DataError unless it gives the
/// `expected` values, if there are any, and all functions of one name give the same.
Kernel restore_kernel(const std::string& text, std::span<const Kernel> known, const Samples& basis,
                      const std::vector<double>& expected);

} // namespace mercer::detail
