#pragma once

#include "input/inputs.hpp"
#include "plot/bars.hpp"

#include <mercer/algorithms/tuning.hpp>
#include <mercer/spectrum.hpp>

/// Each gives the text of an SVG file.
namespace mercer::cli::plot {

/// Whatever suits the algorithm. `second` is CCA's other view. `columns` names two to draw classes
/// or clusters on.
std::string model_figure(const Model& model, const Input& data, const std::optional<Input>& second,
                         const std::optional<std::string>& columns, const Control& control);
/// `column` is a name, or a number from 1.
std::string effect_figure(const Model& model, const Input& data, const std::string& column,
                          const Control& control);
/// The bars fall in length.
std::string importance_figure(std::vector<Bar> bars, Metric metric);
/// Needs the eigenvalues.
std::string spectrum_figure(const MercerReport& report, const std::string& kernel);
std::string grid_figure(const TuneResult& result);

} // namespace mercer::cli::plot
