#pragma once

#include <mercer/algorithms/gp.hpp>

#include <armadillo>

/// A Gaussian process of mean 0, with a given noise for each sample, for a front end that has its
/// own parameters and optimiser.
namespace mercer::detail {

struct LikelihoodSlopes {
    double value;
    arma::vec in_parameters; ///< Of the kernel.
    arma::vec in_noises;
};

/// `wanted` has a flag for each of the kernel's parameters. Without it, there are no slopes.
LikelihoodSlopes likelihood_with_noises(const Gram& gram, const arma::mat& targets,
                                        const arma::vec& noises,
                                        const std::optional<std::vector<bool>>& wanted,
                                        const Control& control);

GpModel fit_with_noises(const Gram& gram, const arma::mat& targets, const arma::vec& noises,
                        const Control& control);

} // namespace mercer::detail
