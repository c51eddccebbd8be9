#pragma once

#include "plot/canvas.hpp"

#include <mercer/algorithms/model.hpp>

/// What a learned model adds to its figure.
namespace mercer::cli::plot {

/// Bars for the columns that matter most; nothing unless the model has relevances for several.
std::optional<Canvas> relevance_chart(const Model& model);

/// For a Gaussian process: how far 95% of new observations lie from the mean, at each sample.
/// Empty for other models.
arma::vec half_widths(const Model& model, const Samples& x, const Control& control);

} // namespace mercer::cli::plot
