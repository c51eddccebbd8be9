#pragma once

#include <mercer/detail/run/run.hpp>
#include <mercer/kernel.hpp>

namespace mercer::detail::gp {

/// Finds how far a user's own parameter can move before their kernel stops being a covariance, as
/// exp(−dᵠ) does past q = 2. The noise would hide that from the likelihood.
class ValidityProbe {
public:
    ValidityProbe(const Kernel& start, const Samples& samples, const Run& run);

    /// The furthest step from 0 towards `limit` at which `kernel_at` is valid, as far as a few
    /// trials show.
    double reach(const std::function<Kernel(double step)>& kernel_at, double limit) const;

private:
    bool is_valid(const Kernel& kernel, const Samples& samples) const;

    std::vector<Samples> probes_; ///< On each of which the start is valid.
    const Run& run_;
};

} // namespace mercer::detail::gp
