#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {

struct EigenRequest {
    Index count = 1;
    /// A pair is done when ‖Kv − λv‖ is under this part of λ, or is down to rounding error.
    double tolerance = 1e-6;
    Index max_iterations = 500;
    /// Rounding error in K that its own size does not show, such as centring leaves.
    double noise = 0;
    /// The Gram's `float_noise`. Pairs are found on float tiles as far as it allows, and then in
    /// double.
    double float_noise = std::numeric_limits<double>::infinity();
    /// If they are given, the matrix is diag(scales)·K·diag(scales) + diag(shifts).
    arma::vec scales = {};
    arma::vec shifts = {};
};

/// With the noises of this Gram.
EigenRequest eigen_request(const GramNode& gram, Index count, double tolerance,
                           Index max_iterations, const Run& run);

struct EigenResult : Eigenpairs {
    arma::vec residuals = {};
    double negligible = 0; ///< Eigenvalues up to this are rounding error.
    double opposite = 0;   ///< The estimate from the other end of the spectrum.
    Summary summary = {};

    bool shows_indefinite() const { return opposite < -1e-6 * values[0] - negligible; }
};

/// The least memory that a search for `count` eigenpairs of an n × n matrix takes.
double eigensolver_bytes(Index n, Index count);

/// The largest eigenpairs: by a full decomposition if the matrix is small or most are wanted, or
/// else by block Davidson iteration. In each vector, the first of the largest entries is positive.
EigenResult leading_eigenpairs(const Gram& gram, const EigenRequest& request, const Run& run);

/// A search for the smallest eigenvalue, which gives an upper bound on it.
EigenResult lowest_eigenpair(const Gram& gram, Index max_iterations, const Run& run);

} // namespace mercer::detail
