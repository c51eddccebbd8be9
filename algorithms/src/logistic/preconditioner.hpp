#pragma once

#include "logistic/space.hpp"

namespace mercer::detail::logistic {

/// An inverse of each function's own block of the Hessian: nearly exact on the space's basis and b,
/// and one number for all other directions.
class Preconditioner {
public:
    /// `curvature(i, o)` is the second derivative of sample i's loss in function o.
    Preconditioner(const Space& space, Index outputs,
                   const std::function<double(Index, Index)>& curvature, const Peers& peers,
                   const Run& run);

    arma::mat operator()(const arma::mat& gradient) const;

private:
    const Space& space_;
    const Peers& peers_;
    std::vector<Cholesky> blocks_;
    arma::rowvec outside_;
};

} // namespace mercer::detail::logistic
