#pragma once

#include "auto/layout.hpp"
#include "gp/inference/inference.hpp"
#include "gp/neighbours/local_posterior.hpp"

namespace mercer::detail::automatic {

/// A map or a series may have more detail than landmarks can hold. This rival to them is a Gaussian
/// process that predicts from each sample's nearest rows.
struct NeighbourProcess {
    static constexpr Index neighbours = 20;

    static bool suits(const FeatureLayout& layout);
    /// The rows are in a random order.
    static NeighbourProcess learn(const FeatureLayout& layout, const Samples& x,
                                  const arma::vec& targets, const Run& run);

    std::shared_ptr<const gp::LocalPosterior> given(const Samples& x,
                                                    const arma::vec& targets) const;

    gp::Hyperparameters hyperparameters;
    double intercept;
};

} // namespace mercer::detail::automatic
