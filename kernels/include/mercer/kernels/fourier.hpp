#pragma once

#include <mercer/gram.hpp>

namespace mercer {

/// For `random_fourier`.
struct FourierOptions {
    detail::ByName by_name = {};
    Index rank = 100; ///< The number of features.
};

/// A low-rank Gram of random Fourier features; see <mercer/low_rank.hpp>. The kernel must be
/// shift-invariant: rbf, laplacian, matern, rational_quadratic, periodic, constant, or made from
/// those by sums, products, powers, scaling and `on`. Throws OptionError if it is not.
Gram random_fourier(const Gram& gram, const FourierOptions& options, const Control& control = {});

} // namespace mercer
