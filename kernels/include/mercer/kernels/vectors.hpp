#pragma once

#include <mercer/kernel.hpp>

#include <optional>

/// Kernels on dense and sparse vectors. Each factory throws OptionError for a parameter out of
/// range. A `gamma` that is not given becomes 1 / (features × the variance of all entries) of the
/// Gram's samples, or 1 on constant data.
namespace mercer {

/// x·z
Kernel linear();

/// For `polynomial` and `polynomial_features`.
struct PolynomialOptions {
    detail::ByName by_name = {};
    Index degree = 3; ///< 1 or more.
    double gamma = 1; ///< γ, the factor on the dot product.
    double coef0 = 1; ///< What is added to the scaled dot product.
};
/// (γ x·z + coef0)^degree. A negative coef0 is not a Mercer kernel in general.
Kernel polynomial(const PolynomialOptions& options = {});

/// For `rbf`.
struct RbfOptions {
    detail::ByName by_name = {};
    /// γ, above 0. A larger one makes the kernel narrower.
    std::optional<double> gamma = {};
    std::optional<double> sigma = {}; ///< Instead of `gamma`: γ = 1/(2σ²).
};
/// exp(−γ‖x − z‖²)
Kernel rbf(const RbfOptions& options = {});

/// For `sigmoid`.
struct SigmoidOptions {
    detail::ByName by_name = {};
    std::optional<double> gamma = {}; ///< γ, the factor on the dot product.
    double coef0 = 0;                 ///< What is added to the scaled dot product.
};
/// tanh(γ x·z + coef0). Not a Mercer kernel in general.
Kernel sigmoid(const SigmoidOptions& options = {});

/// For `laplacian`.
struct LaplacianOptions {
    detail::ByName by_name = {};
    /// γ, above 0. A larger one makes the kernel narrower.
    std::optional<double> gamma = {};
};
/// exp(−γ‖x − z‖₁). With the Euclidean distance it is `matern({.nu = 0.5})`.
Kernel laplacian(const LaplacianOptions& options = {});

/// For `matern`.
struct MaternOptions {
    detail::ByName by_name = {};
    double nu = 1.5;         ///< 0.5, 1.5 or 2.5.
    double length_scale = 1; ///< The distance over which the kernel fades.
};
/// exp(−r), (1 + r)·exp(−r) or (1 + r + r²/3)·exp(−r), where r = √(2ν)·‖x − z‖ / length_scale.
Kernel matern(const MaternOptions& options = {});

/// For `rational_quadratic`.
struct RationalQuadraticOptions {
    detail::ByName by_name = {};
    /// α. A large one gives the RBF kernel, and a small one heavier tails.
    double alpha = 1;
    double length_scale = 1; ///< The distance over which the kernel fades.
};
/// (1 + ‖x − z‖² / (2α·length_scale²))^−α
Kernel rational_quadratic(const RationalQuadraticOptions& options = {});

/// For `periodic`.
struct PeriodicOptions {
    detail::ByName by_name = {};
    double period = 1;       ///< The distance at which the kernel repeats.
    double length_scale = 1; ///< A smaller one allows more detail within a period.
};
/// exp(−2 Σⱼ sin²(π(xⱼ − zⱼ)/period) / length_scale²)
Kernel periodic(const PeriodicOptions& options = {});

/// x·z / (‖x‖‖z‖), or 0 if either is zero.
Kernel cosine();

/// For `chi2`.
struct Chi2Options {
    detail::ByName by_name = {};
    double gamma = 1; ///< γ, above 0. A larger one makes the kernel narrower.
};
/// exp(−γ Σⱼ (xⱼ − zⱼ)² / (xⱼ + zⱼ)). A negative entry is a DataError.
Kernel chi2(const Chi2Options& options = {});

/// Σⱼ min(xⱼ, zⱼ). A negative entry is a DataError.
Kernel histogram_intersection();

/// x·z / (‖x‖² + ‖z‖² − x·z), or 1 if both are zero. On zeros and ones it is the Jaccard index.
Kernel tanimoto();

/// Σ min(xⱼ, zⱼ)/Σ max(xⱼ, zⱼ), for counts; chemists call it MinMax. No entry may be negative.
Kernel ruzicka();

/// xᵀBz, where `matrix` is B: features × features, and verified to be positive semidefinite.
Kernel bilinear(const arma::Mat<double>& matrix);

} // namespace mercer
