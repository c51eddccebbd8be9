#pragma once

#include <mercer/control.hpp>
#include <mercer/expansion.hpp>
#include <mercer/kernel.hpp>
#include <mercer/samples.hpp>

#include <memory>
#include <span>
#include <vector>

namespace mercer {

namespace detail {
class GramNode;
}

/// The matrix Kᵢⱼ = k(xᵢ, xⱼ), computed piece by piece as it is asked for. It is all that an
/// algorithm sees of the kernel and the data. Immutable, cheap to copy and safe to share between
/// threads. Every call computes in double precision, and throws DataError if the kernel overflows.
class Gram final {
public:
    /// Resolves the kernel's data-dependent parameters on `samples`; computes no entry.
    /// Throws DataError if there are no samples or the kernel does not take their kind.
    Gram(const Kernel& kernel, const Samples& samples);
    /// The same. Its passes over the samples, which otherwise take one thread, can be shared out
    /// and stopped.
    Gram(const Kernel& kernel, const Samples& samples, const Control& control);

    /// The number of samples.
    Index size() const;
    /// The kernel, with every parameter resolved.
    const Kernel& kernel() const;

    /// k(xᵢ, xᵢ) for each sample.
    arma::Col<double> diagonal(const Control& control = {}) const;
    /// One entry. For many, `block` is far quicker.
    double operator()(Index row, Index column) const;
    /// The entries at the given rows and columns. Throws DataError if one is out of range.
    arma::Mat<double> block(const Positions& rows, const Positions& columns,
                            const Control& control = {}) const;
    /// The whole matrix, whatever the memory budget.
    arma::Mat<double> matrix(const Control& control = {}) const;
    /// K·v, without forming K, which must be symmetric. `v` has `size()` rows.
    arma::Mat<double> multiply(const arma::Mat<double>& v, const Control& control = {}) const;

    /// Σᵢⱼ Wᵢⱼ·∂Kᵢⱼ/∂θ for each θ of `kernel().parameters()`, and then for each entry of a
    /// `projected` matrix, column by column, in one pass that stores no ∂K. It is 0 for a parameter
    /// that is not continuous. K must be symmetric, but W need not be. Throws DataError if the Gram
    /// is repaired or of low rank.
    arma::Col<double> gradient(const arma::Mat<double>& w, const Control& control = {}) const;
    /// The same for W = U·Vᵀ, which is never formed. Both have `size()` rows.
    arma::Col<double> gradient(const arma::Mat<double>& u, const arma::Mat<double>& v,
                               const Control& control = {}) const;

    /// The Gram of the samples at `positions`, with the parameters that this one resolved.
    /// Throws DataError if there are none or one is out of range.
    Gram subset(const Positions& positions) const;
    /// The same matrix, computed now and held in memory: for a costly kernel that several calls
    /// will use. Throws DataError if it does not fit the memory budget.
    Gram cached(const Control& control = {}) const;
    /// The Gram of the samples less their mean in feature space. It takes one product to make.
    /// Its expansions subtract that same mean from new samples.
    Gram centred(const Control& control = {}) const;
    /// diag(d)·K·diag(d), for a scale d of each sample. A new sample has no scale, so this Gram's
    /// expansions take it to be 1. <mercer/kernels.hpp> has sums, products and multiples of Grams.
    Gram scaled(const arma::Col<double>& scales) const;

    /// The functions whose values on this Gram's samples are K·coefficients + offsets.
    /// `coefficients` has `size()` rows; `offsets` has one number per column, or none for zeros.
    Expansion expand(const arma::Mat<double>& coefficients, std::vector<double> offsets = {}) const;
    /// The same, with one offset for every function.
    Expansion expand(const arma::Mat<double>& coefficients, double offset) const;

private:
    friend detail::Access;
    explicit Gram(std::shared_ptr<const detail::GramNode> impl) : impl_(std::move(impl)) {}

    std::shared_ptr<const detail::GramNode> impl_;
};

} // namespace mercer
