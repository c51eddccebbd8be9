#pragma once

#include <mercer/algorithms/shapley.hpp>
#include <mercer/detail/indices.hpp>

#include <functional>

namespace mercer::detail {

/// Turns the values of a model's functions, with a row for each sample, into other scores.
using Response = std::function<arma::mat(const arma::mat& values)>;

/// `shapley_values` of those scores, if `response` is given.
ShapleyValues shapley_values_of(const Model& model, const Response& response, const Samples& x,
                                const Samples& background, const ShapleyOptions& options,
                                const Control& control);

/// What a model would give for each of `rows`, if one column had the value that it has in each of
/// the `donors`. The mean over the rows is the partial dependence. `features` are the column's.
///
/// The result has a row for each of `rows`, a column for each donor, and a slice for each class's
/// probability if the model has them, and otherwise for each prediction or decision value.
arma::cube column_effect(const Model& model, const Samples& x, const Indices& features,
                         IndexSpan rows, IndexSpan donors, const Control& control);

} // namespace mercer::detail
