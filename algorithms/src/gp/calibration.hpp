#pragma once

#include "gp/state.hpp"

namespace mercer::detail::gp {

/// Where classes barely overlap, W is near 0 at almost every row. Laplace's approximation then
/// keeps most of the prior's variance, and its probabilities are near even, however sure it should
/// be.
///
/// This is the multiple of that variance, up to 1, under which the training rows are likeliest when
/// each is left out. `answers` has each row's 0 or 1 for each function.
double likeliest_variance_factor(const ModelData& model, const Samples& x, const arma::mat& answers,
                                 const Weights& weights, const Control& control);

} // namespace mercer::detail::gp
