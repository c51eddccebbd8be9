#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/samples.hpp>

#include <span>

namespace mercer::detail {

/// A function of one feature that runs straight from each knot's value to the next one's. Past the
/// outer knots it goes on at its mean slope, and flattens as asinh does, so that a wild value stays
/// within reach.
struct Curve {
    std::vector<double> knots; ///< None is under the one before, and the last is above the first.
    std::vector<double> values;

    /// The function at some x is (1 − share)·values[low] + share·values[high].
    struct Place {
        std::size_t low, high;
        double share;
        double slope; ///< Of the share, in x.
    };
    Place place_of(double x) const;
    double operator()(double x) const;
};

/// A curve for each of some features. The others stay as they are.
struct Warp {
    Indices columns; ///< Rising.
    std::vector<Curve> curves;

    Samples operator()(const Samples& samples, const Run& run) const;
    /// `kernel` on the images. The curves must have equally many knots.
    Kernel around(const Kernel& kernel) const;
};

} // namespace mercer::detail
