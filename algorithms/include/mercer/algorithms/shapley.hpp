#pragma once

#include <mercer/algorithms/model.hpp>

#include <armadillo>

namespace mercer {

/// For `shapley_values`.
struct ShapleyOptions {
    detail::ByName by_name = {};
    /// Each lists features that count as one column, such as a category's indicators, and every
    /// feature must be in one. By default each feature is a column, up to 10,000. In joined
    /// samples, each part after the vectors counts as one more feature.
    std::vector<std::vector<Index>> columns = {};
    /// Where values are sampled: how many orders of the columns are drawn for a row. They are
    /// shared among the background rows, each of which gets at least four.
    Index permutations = 200;
};

/// How much each column adds to each prediction.
struct ShapleyValues {
    /// With a row for each sample, a column for each column, and a slice for each function. A row
    /// sums to its prediction less the `base`.
    arma::Cube<double> values;
    std::vector<double> base; ///< The background's mean prediction, for each function.
    arma::Cube<double> error; ///< The standard error of each value; 0 where it is exact.
};

/// The interventional Shapley values of a model's predictions for `x`, or of a classifier's
/// decision values. A column that is left out takes its value from each `background` row in turn.
/// They are exact for sums of kernels that are products over the columns, and otherwise sampled
/// with `control.seed`. Throws DataError unless the samples are vectors, or joined.
ShapleyValues shapley_values(const Model& model, const Samples& x, const Samples& background,
                             const ShapleyOptions& options = {}, const Control& control = {});

} // namespace mercer
