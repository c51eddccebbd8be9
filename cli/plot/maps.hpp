#pragma once

#include "input/inputs.hpp"

namespace mercer::cli::plot {

/// For a model with error bars on two features: a map of its mean, and one of a new observation's
/// deviation. `shown` are the samples to mark.
std::string map_figure(const Model& model, const Input& data, const Samples& shown,
                       const std::string& title, const Control& control);

} // namespace mercer::cli::plot
