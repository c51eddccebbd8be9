#pragma once

#include <mercer/detail/low_rank/features.hpp>

namespace mercer::detail::logistic {

/// The functions f + b on a Gram's samples. An element is a matrix with one function a column and b
/// in its last row; elements add and scale as matrices. Above b are weights, given explicit
/// features, or else dual coefficients and then their values.
///
/// It also has an orthonormal basis of a few directions that hold most of the samples' variance.
class Space {
public:
    virtual ~Space() = default;
    /// For Newton's method on that many functions.
    static Needs needs(const GramNode& gram, Index outputs);
    /// The basis has as many directions as a Hessian for each of `outputs` can afford. No sample's
    /// loss has a second derivative above `curvature`.
    static std::unique_ptr<Space> of(const GramNode& gram, Index outputs, double curvature,
                                     const Run& run);

    virtual Index rows() const = 0;
    virtual double dot(const arma::mat& a, const arma::mat& b) const = 0;
    /// As `Features::sweep`. If `wants_sums`, there is one amount per function, and the result is
    /// their sum plus the penalty's gradient: `element` without b.
    virtual arma::mat sweep(const arma::mat& element, bool wants_sums,
                            const Features::Visit& visit) const = 0;
    /// Whether float tiles can serve the loss.
    virtual bool may_use_float() const { return false; }
    Precision precision = Precision::f64; ///< Of the products behind a sweep's sums.
    /// Recomputes in double whatever has been carried along through sums. Returns whether there is
    /// any such.
    virtual bool refresh(arma::mat& /*element*/) const { return false; }
    virtual Expansion expand(const arma::mat& element) const = 0;

    virtual arma::mat coordinates(const arma::mat& element) const = 0;
    /// The element with those coordinates, and b = 0.
    virtual arma::mat element(const arma::mat& coordinates) const = 0;

    /// Samples that stand for all, each for `stretch` of them.
    struct Pool {
        Indices rows;
        double stretch = 1;
        arma::mat coordinates;    ///< In columns.
        arma::vec outside;        ///< The squared length that the basis misses.
        bool is_complete = false; ///< Whether it misses nothing that the loss could feel.
    };
    const Pool& pool() const { return pool_; }

protected:
    Pool pool_;
    Reservation for_pool_;
};

} // namespace mercer::detail::logistic
