#pragma once

#include <mercer/control.hpp>
#include <mercer/kernel.hpp>
#include <mercer/samples.hpp>

#include <memory>
#include <vector>

namespace mercer {

namespace detail {
class ExpansionData;
}

/// Functions fₒ(x) = Σᵢ aᵢₒ k(xᵢ, x) + bₒ over one basis of retained samples. Immutable, cheap to
/// copy and safe to share between threads. `Gram::expand` makes one.
class Expansion final {
public:
    /// The number of functions.
    Index outputs() const;
    /// The kernel, with every parameter resolved.
    const Kernel& kernel() const;
    /// The samples xᵢ: a copy that does not keep the training set alive.
    const Samples& basis() const;
    /// a, with one row per basis sample and one column per function. A Gaussian process that
    /// predicts from neighbours finds them anew for each sample, and has zeros here.
    arma::SpMat<double> coefficients() const;
    /// b, one per function.
    const std::vector<double>& offsets() const;

    /// The values in double precision, with one row per sample and one column per function.
    /// Sparse samples may be narrower or wider than the basis; dense ones must match it.
    arma::Mat<double> operator()(const Samples& x, const Control& control = {}) const;

    /// ∂f/∂x in the features' own units, with a row for each sample, and a column for each feature
    /// of each function in turn. Through a user's function it is a central difference. Throws
    /// DataError unless the samples are vectors.
    arma::Mat<double> gradient(const Samples& x, const Control& control = {}) const;

    /// w, with a row for each feature and a column for each function, where f(x) = w·x + f(0) in
    /// the features' own units. Throws DataError unless the kernel is `linear()`, perhaps scaled.
    arma::Mat<double> linear_weights(const Control& control = {}) const;

private:
    friend detail::Access;
    explicit Expansion(std::shared_ptr<const detail::ExpansionData> impl)
        : impl_(std::move(impl)) {}

    std::shared_ptr<const detail::ExpansionData> impl_;
};

} // namespace mercer
