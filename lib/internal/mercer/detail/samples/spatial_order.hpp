#pragma once

#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail {

/// The positions of the columns of `points`, in an order that mostly keeps near points together.
/// Each `group` of them in turn is one cell of a k-d tree.
Indices spatial_order(const arma::mat& points, Index group, const Run& run);

} // namespace mercer::detail
