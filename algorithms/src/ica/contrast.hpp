#pragma once

#include <mercer/algorithms/ica.hpp>
#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail::ica {

/// A measure of the dependence among the columns of a matrix of sources.
class ContrastFunction {
public:
    /// With the defaults for that many samples.
    ContrastFunction(const KernelIca& options, Index samples, const Run& run);

    const Kernel& kernel() const { return kernel_; }
    /// Sets `slopes`, if given, to the derivative in each entry of `sources`.
    double operator()(const arma::mat& sources, arma::mat* slopes = nullptr) const;

private:
    Kernel kernel_;
    double kappa_;
    Contrast contrast_;
    const Run& run_;
};

} // namespace mercer::detail::ica
