#pragma once

#include <mercer/detail/samples/vectors.hpp>

#include <armadillo>

namespace mercer::detail {

/// Where each feature lies, and how widely. A constant feature's scale is 0.
struct Spread {
    arma::vec centres;
    arma::vec scales;

    /// The scales, with 1 for a constant feature.
    std::vector<double> divisors() const;
    /// Gives the features of each group one scale: the root of the sum of their squares. `groups`
    /// has a number for each feature.
    void pool(std::span<const double> groups);
};

/// The middle of each feature's range, and half its length, over all the processes.
Spread measure_ranges(const Vectors& x, const Peers& peers, const Run& run);
/// Each feature's mean and standard deviation.
Spread measure_deviations(const Vectors& x, const Peers& peers, const Run& run);

} // namespace mercer::detail
