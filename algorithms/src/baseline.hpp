#pragma once

#include "supervision.hpp"

#include <mercer/algorithms/model.hpp>

/// A solver can converge to a model that is of no use. These return the model, with a warning if
/// it does no better on its own rows than one that ignores the features. They predict a few rows,
/// and more only while the answer is in doubt. A centred, repaired or divided Gram has no samples
/// to predict, and gets no warning.
namespace mercer::detail {

/// The baseline always gives the class with the most weight.
Model beside_baseline(const Model& model, const Gram& gram, const Classes& classes,
                      const Control& control);
/// The baseline always gives each target's mean.
Model beside_baseline(const Model& model, const Gram& gram, const arma::Mat<double>& targets,
                      const Weights& weights, const Control& control);

} // namespace mercer::detail
