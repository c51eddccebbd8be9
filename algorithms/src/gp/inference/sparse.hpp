#pragma once

#include "gp/inference/inference.hpp"

/// Titsias's lower bound (2009) on fixed landmarks Z. With K(Z, Z) = L·Lᵀ and the features
/// Φ = K(·, Z)·L⁻ᵀ, it is the likelihood under Φ·Φᵀ, less half the trace of what they miss, in
/// units of the noise D. Below, Ψ = D^(−½)·(Φ, 1), B = I + ΦᵀD⁻¹Φ, and w is the features' mean
/// weight.
namespace mercer::detail::gp {

/// The run of an inference that takes such steps, for that many of their results at once.
Run claim_for_landmarks(const Data& data, Index results, const Run& run);

/// The bound at one set of hyperparameters. Its arguments must outlive it.
class SparseStep {
public:
    /// Solves, and fills in all of `result` but the gradient.
    SparseStep(const Data& data, const Hyperparameters& hyperparameters, const Run& run);

    /// log det B, plus the trace of what the features miss.
    double complexity() const { return inner_->log_determinant() + missed_; }
    /// The variance of f at each row, given b, over that row's noise.
    arma::vec leverages() const;

    /// Each target counts with its one of `signs`, except in the complexity, which counts `count`
    /// times.
    void add_gradient(const std::vector<bool>& wanted, const arma::vec& signs, double count);

    Evaluation result;

private:
    /// Gets some rows, and their part of D^(−½), Ψ and D^(−½)·y.
    using BlockUser = std::function<void(IndexSpan rows, const arma::vec& roots,
                                         const arma::mat& psi, arma::mat y)>;
    void for_each_block(const BlockUser& use) const;
    void solve();

    const Data& data_;
    const Hyperparameters& hyperparameters_;
    const Run& run_;
    Gram gram_;
    Index rank_;
    Index step_;
    double raised_ = 0;
    double missed_ = 0; ///< The trace of D⁻¹(K − ΦΦᵀ).
    arma::vec roots_;
    arma::mat weights_; ///< w, and then b.
    std::optional<Cholesky> inner_;
};

} // namespace mercer::detail::gp
