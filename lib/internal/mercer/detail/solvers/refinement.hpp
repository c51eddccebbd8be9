#pragma once

#include <mercer/detail/run/values.hpp>
#include <mercer/detail/solvers/conjugate_gradients.hpp>

namespace mercer::detail {

/// Products in float, or on 16-bit entries, are called rough. Their rounding errors act as a random
/// matrix, and they serve while its norm is under this part of the system's least eigenvalue.
inline constexpr double most_roughness = 0.1;

inline constexpr Index default_linear_iterations = 2000;

/// Systems A·x = b, as `solve_refined` sees them.
struct RefinedSystem {
    /// Its `apply` is in double.
    LinearSystem exact;
    /// b − A·x, in double. The last call is for the x that is returned, unless the run stops.
    std::function<arma::mat(const arma::mat& x)> residual;
    /// What the tolerance limits, from a residual r, and from r·P⁻¹r where that is at hand.
    std::function<double(const arma::mat& r, const std::optional<arma::rowvec>& size)> gap;

    /// A·x by rough products, if they serve; and the part to which the residual may fall on them
    /// before it is computed again.
    std::function<arma::mat(const arma::mat&)> rough_apply = {};
    double rough_reach = 1e-4;
    /// Whether the preconditioner is A⁻¹ but for rounding, so that each step only applies it.
    bool is_direct = false;
    /// Asked after each step whether another method would be quicker.
    std::function<bool(const Summary&)> gives_up = {};
    /// Called if a product in double shows negative curvature.
    std::function<void()> on_indefinite = {};
};

/// Improves `x`, whose `residual` is given, by conjugate gradients on rough products, with the
/// residual replaced in double after each run of them. It goes on in double once they gain little,
/// and never ends at a point that is worse than one that it has checked. The summary gets the gap,
/// the iterations and the reason to stop.
Summary solve_refined(const RefinedSystem& system, arma::mat residual, arma::mat& x,
                      double tolerance, std::optional<Index> max_iterations, const Run& run);

} // namespace mercer::detail
