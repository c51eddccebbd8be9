#pragma once

#include <mercer/control.hpp>
#include <mercer/samples.hpp>

namespace mercer {

/// For `kci`.
struct KciOptions {
    detail::ByName by_name = {};
    /// ε, the penalty of the regressions on z.
    double epsilon = 1e-3;
    /// The landmarks for the kernel on z. By default 7√n, up to 1,000, n/3 and what the memory
    /// allows. More keep the level where x and y depend on z in an intricate way.
    std::optional<Index> rank = {};
};

/// What `kci` found.
struct KciResult {
    double statistic = 0; ///< Σ AᵢⱼBᵢⱼ, for the Grams of x and y with z regressed out.
    double p_value = 1;   ///< From a gamma law with the statistic's mean and variance.
};

/// A test of whether x and y are independent given z (Zhang, Peters, Janzing and Schölkopf, 2011).
/// Each has a row for every sample, in any units. z may have no columns. Time and memory are linear
/// in the samples, of which there must be at least ten.
KciResult kci(const arma::Mat<double>& x, const arma::Mat<double>& y, const arma::Mat<double>& z,
              const KciOptions& options = {}, const Control& control = {});
/// The same for dense or sparse samples.
KciResult kci(const Samples& x, const Samples& y, const Samples& z, const KciOptions& options = {},
              const Control& control = {});

} // namespace mercer
