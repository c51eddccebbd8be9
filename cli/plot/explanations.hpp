#pragma once

#include "input/read_columns.hpp"
#include "plot/bars.hpp"

/// The figures of Shapley values. `function` names what they explain.
namespace mercer::cli::plot {

/// For one row, numbered from 0. The bars fall in size, and their deviations are standard errors.
std::string row_figure(std::vector<Bar> bars, Index row, const std::string& function, double base);

/// A swarm of dots for each of the first columns, with a dot for each row. `values` has a row for
/// each of the data's, and a column for each of `columns`.
std::string swarm_figure(const Input& data, const std::vector<ReadColumn>& columns,
                         const arma::mat& values, const std::string& function);

} // namespace mercer::cli::plot
