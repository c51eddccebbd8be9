#pragma once

#include "input/inputs.hpp"
#include "plot/canvas.hpp"

namespace mercer::cli::plot {

/// A classifier's ROC curves on the rows that have a label, and its calibration if it gives
/// probabilities. There are none unless the rows are of several classes.
std::vector<Canvas> class_charts(const Model& model, const Input& data, const Control& control);

} // namespace mercer::cli::plot
