#pragma once

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/solvers/shifted_gram.hpp>

namespace mercer::detail {

/// P = F·Fᵀ + shift·I for a tall F, which Woodbury's identity inverts through the small matrix
/// FᵀF + shift·I. It is the preconditioner of a ShiftedGram whose shifts are equal.
class Woodbury {
public:
    /// `factor` is F. It may be a view, whose memory must then outlive this object.
    Woodbury(arma::mat factor, double shift, const Run& run);
    /// F = S·Φ is never formed, and P is the system's own matrix.
    Woodbury(const Features& features, const ShiftedGram& system, const Run& run);

    /// For one that was given its factor.
    void move_shift(double shift, const Run& run);

    Index rank() const { return rank_; }
    /// P⁻¹·r
    arma::mat solve(const arma::mat& r, const Run& run) const;
    double log_determinant() const;
    /// Normal vectors whose covariance is P.
    arma::mat draw(Index count, std::uint64_t seed, const Run& run) const;
    /// Of P⁻¹, for features.
    arma::vec inverse_diagonal(const Run& run) const;

private:
    void factor_core(arma::mat cross_product, const Run& run);
    arma::mat factor_times(const arma::mat& w, const Run& run) const;
    arma::mat transposed_factor_times(const arma::mat& r, const Run& run) const;

    Index size_;
    Index rank_;
    double shift_;
    arma::mat factor_;
    arma::mat cross_product_; ///< FᵀF, if F is given.
    std::optional<Features> features_;
    arma::vec roots_;
    Cholesky core_;
};

} // namespace mercer::detail
