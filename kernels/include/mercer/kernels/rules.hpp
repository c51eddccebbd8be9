#pragma once

#include <mercer/kernel.hpp>

/// Rules that make kernels from kernels. Each result is positive semidefinite if its operands are.
/// An expression may be 64 levels deep and hold 4,096 terms. Each rule throws OptionError for an
/// argument out of range.
namespace mercer {

/// a(x, z) + b(x, z)
Kernel operator+(const Kernel& a, const Kernel& b);
/// a(x, z)·b(x, z)
Kernel operator*(const Kernel& a, const Kernel& b);
/// `factor` must be above 0.
Kernel operator*(double factor, const Kernel& kernel);
/// The same as `factor * kernel`.
Kernel operator*(const Kernel& kernel, double factor);
/// k^exponent, for a whole exponent of 1 or more. No other power keeps every kernel valid.
Kernel pow(const Kernel& kernel, double exponent);

/// exp(k)
Kernel exp(const Kernel& kernel);
/// k(x, z) / √(k(x, x)·k(z, z)), or 0 where either is 0. Precomputed test rows need their diagonal.
Kernel normalize(const Kernel& kernel);

/// k on the vectors with feature j divided by `scales[j]`.
Kernel length_scales(const Kernel& kernel, const std::vector<double>& scales);
/// The same with a scale for each feature, to be learned. A Gram resolves each to its feature's
/// standard deviation.
Kernel length_scales(const Kernel& kernel);
/// k(Mᵀx, Mᵀz), for a `matrix` M with a row for each feature. Its path is `projected.matrix`, and
/// it is learned with the other parameters.
Kernel projected(const Kernel& kernel, const arma::Mat<double>& matrix);
/// k with each of the rising `columns` mapped by straight lines between its row of `knots` and its
/// row of `values`. Past the outer knots, the map flattens as asinh does.
Kernel warped(const Kernel& kernel, const std::vector<Index>& columns,
              const arma::Mat<double>& knots, const arma::Mat<double>& values);
/// k on the vectors with each feature moved to mean 0 and variance 1, apart from
/// the columns in `except`. The numbers come from the Gram's samples and stay with the model. A
/// constant feature is only shifted. Sparse vectors become dense, unless most columns are left out.
Kernel standardize(const Kernel& kernel, const std::vector<Index>& except = {});
/// As `standardize`, but onto [−1, 1].
Kernel minmax(const Kernel& kernel, const std::vector<Index>& except = {});
/// k on these columns of the vectors, numbered from 0.
Kernel on(const Kernel& kernel, const std::vector<Index>& columns);
/// k on these columns of a table, which `train` and `tune` find by their names.
Kernel on_columns(const Kernel& kernel, const std::vector<std::string>& names);
/// k on one part, numbered from 0, of samples made by `Samples::join`.
Kernel part(const Kernel& kernel, Index index);

/// k(x, z) = value, above 0, on samples of any kind.
Kernel constant(double value = 1);

} // namespace mercer
