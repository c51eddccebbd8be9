#pragma once

#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail {

/// Systems A·x = b with one symmetric positive definite A, one for each column, solved side by
/// side.
struct LinearSystem {
    std::function<arma::mat(const arma::mat&)> apply;
    std::function<arma::mat(const arma::mat&)> precondition;
    /// The inner product of each pair of columns; by default the Euclidean one. If every column
    /// gets the same number, the matrix is one unknown.
    std::function<arma::rowvec(const arma::mat&, const arma::mat&)> dot =
        [](const arma::mat& a, const arma::mat& b) { return arma::rowvec(arma::sum(a % b)); };
    /// Gets each step's length, and the part of its direction that the next one keeps.
    std::function<void(const arma::rowvec& length, const arma::rowvec& kept)> observe = {};
};

/// Whether to stop, given the residual r and r·P⁻¹r.
using CgTest = std::function<bool(const arma::mat& residual, const arma::rowvec& size)>;

/// Improves `x`, whose residual is given, in place, so that a stop keeps what was gained. Counts
/// its products in `steps`. Returns false if it meets clearly negative curvature.
bool conjugate_gradients(const LinearSystem& system, arma::mat residual, arma::mat& x, Index& steps,
                         const CgTest& is_done);

} // namespace mercer::detail
