#pragma once

#include "gp/inference/inference.hpp"

namespace mercer::detail::gp {

/// In more than three dimensions, the nearest rows may leave much that the others would explain.
/// If they do, and n² operations are affordable, this solves for the exact means by conjugate
/// gradients, with Vecchia's factor as the preconditioner.
///
/// It returns `fit`, which is Vecchia's, with the exact coefficients and squares. Its
/// `variance_power` makes the neighbours' variances the exact ones on average at a few rows.
std::optional<Evaluation> with_exact_means(const Data& data, const Hyperparameters& hyperparameters,
                                           Evaluation fit, const Run& run);

} // namespace mercer::detail::gp
