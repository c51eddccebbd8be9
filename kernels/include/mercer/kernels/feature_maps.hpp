#pragma once

#include <mercer/kernels/vectors.hpp>

/// Explicit maps φ with φ(x)·φ(z) = k(x, z), one row per sample. Their columns are monomials: by
/// degree, then with mixed ones before powers. A map of more than a million features or 2³¹
/// entries is a DataError.
namespace mercer {

/// The exact map of `polynomial(options)`; `coef0` must not be negative. For degree 2 on two
/// features it is 1, √2·x₁, √2·x₂, √2·x₁x₂, x₁², x₂², or the last three if `coef0` is 0.
arma::Mat<double> polynomial_features(const Samples& x, const PolynomialOptions& options = {});

/// For `rbf_features`.
struct RbfFeatureOptions {
    detail::ByName by_name = {};
    double gamma = 1; ///< γ, above 0. A larger one makes the kernel narrower.
    Index degree = 8; ///< The highest power that is kept.
};
/// The map of exp(−γ‖x‖²)·exp(2γ x·z)·exp(−γ‖z‖²), with the middle factor's series cut after
/// `degree`.
arma::Mat<double> rbf_features(const Samples& x, const RbfFeatureOptions& options = {});

} // namespace mercer
