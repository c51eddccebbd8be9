#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {

/// A = K + diag(d) in the form that solvers work on: M = P·S·K·S·P + diag(shifts), where
/// S = diag(roots). Then A·x = b is M·u = P·S·b, with x = S·P·u. A sample whose d is infinite has
/// a root of 0, and so is left out. P is the identity, unless the model has an intercept: then it
/// takes out the direction of S·1, so that x sums to 0.
class ShiftedGram {
public:
    /// For a factorization, which is blind to scaling: every root is 1 or 0.
    static ShiftedGram plain(const Gram& gram, const arma::vec& diagonal);
    /// For iteration: the shifts are equal, as in I + W^½·K·W^½ for d = 1/W.
    static ShiftedGram whitened(const Gram& gram, const arma::vec& diagonal);
    /// Ridge regression's, with d = λ/w. Every weight is above 0, but λ may be 0.
    static ShiftedGram penalised(const Gram& gram, const arma::vec& weights, double lambda,
                                 bool has_intercept);

    Index size() const { return rows_of(roots); }
    bool is_projected() const { return !direction_.is_empty(); }
    /// P·v
    arma::mat project(arma::mat v) const;
    /// P·S·b
    arma::mat right_side(const arma::mat& b) const { return project(b.each_col() % roots); }
    /// S·P·u
    arma::mat solution(const arma::mat& u) const { return project(u).each_col() % roots; }
    /// M·u, from u and from K·S·P·u.
    arma::mat times(const arma::mat& u, const arma::mat& product) const {
        return right_side(product) + u.each_col() % shifts;
    }
    /// log det A less log det M, without the samples that are left out.
    double log_determinant_change() const;

    /// The upper triangle of M, in `room` if that has its size. The direction that P takes out is
    /// given an ordinary eigenvalue.
    arma::mat upper_triangle(const Run& run, arma::mat room = {}) const;
    /// The columns of M from `first` up to `end`, down to row `end`. P must be the identity.
    arma::mat columns(Index first, Index end, const Run& run) const;

    Gram gram;
    arma::vec roots;
    arma::vec shifts;

private:
    ShiftedGram(Gram given, arma::vec given_roots, arma::vec given_shifts)
        : gram(std::move(given)), roots(std::move(given_roots)), shifts(std::move(given_shifts)) {}

    /// Turns columns of K, from `first`, into those of S·K·S.
    void scale(arma::mat& columns, Index first) const;

    arma::vec direction_;
};

} // namespace mercer::detail
