#pragma once

#include "auto/fit.hpp"

namespace mercer::detail::automatic {

/// A term and its share of the noise, to add to a learned kernel.
struct AddedTerm {
    Kernel kernel; ///< On the squashed vectors.
    double noise;
};

/// One step of the recursive feature machine (arXiv 2508.10053): exp(−‖Mᵀ(x − z)‖), where MMᵀ is
/// the mean outer product of a fit's gradients. It finds directions that no one feature shows, and
/// errs in other ways than the learned kernel, whose evaluation on `data` is `learned`. It weighs
/// less as it fits worse than that, and is left out if it fits much worse.
std::optional<AddedTerm> feature_machine(const FeatureLayout& layout, const LearningSet& set,
                                         const gp::Data& data, const arma::vec& point,
                                         const gp::Evaluation& learned, const Control& control);

} // namespace mercer::detail::automatic
