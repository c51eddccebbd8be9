#pragma once

#include "plot/canvas.hpp"

#include <mercer/algorithms/model.hpp>
#include <mercer/algorithms/uncertainty.hpp>

/// What a learned model adds to its figure.
namespace mercer::cli::plot {

/// `charts`, and then bars for the columns that matter most, if the model has relevances for
/// several.
std::vector<Canvas> with_relevance(const Model& model, std::vector<Canvas> charts = {});

/// The bounds of 95% of new observations at each sample, if the model always gives them.
std::optional<PredictionInterval> usual_interval(const Model& model, const Samples& x,
                                                 const Control& control);

} // namespace mercer::cli::plot
