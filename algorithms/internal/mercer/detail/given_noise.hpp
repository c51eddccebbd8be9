#pragma once

#include <mercer/algorithms/gp.hpp>

#include <armadillo>

namespace mercer::detail {

struct LikelihoodSlopes {
    double value;
    arma::vec in_parameters; ///< Of the kernel.
    arma::vec in_noises;
};

/// A Gaussian process of mean 0, with a given noise for each sample, for a front end that has its
/// own parameters and optimiser. With `bernoulli`, the one target is 0 or 1, and the noises are in
/// its log-odds. Calls must not be concurrent.
class GivenNoiseProcess {
public:
    GivenNoiseProcess(Samples x, arma::mat targets, Likelihood likelihood);

    /// `wanted` has a flag for each of the kernel's parameters. Without it, there are no slopes.
    LikelihoodSlopes evaluate(const Kernel& kernel, const arma::vec& noises,
                              const std::optional<std::vector<bool>>& wanted,
                              const Control& control);
    GpModel fit(const Kernel& kernel, const arma::vec& noises, const Control& control);

private:
    struct Step;
    Step take_step(const Kernel& kernel, const arma::vec& noises, const std::vector<bool>* wanted,
                   const Control& control);

    Samples x_;
    arma::mat targets_;
    Likelihood likelihood_;
    arma::mat modes_; ///< The last, from which the next search starts.
};

} // namespace mercer::detail
