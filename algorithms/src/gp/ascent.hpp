#pragma once

#include "gp/prior.hpp"

namespace mercer::detail::gp {

/// A point, with its log likelihood plus its log prior.
struct ScoredPoint {
    arma::vec point;
    double score = -arma::datum::inf;
};

/// Where an ascent ended.
struct Summit : ScoredPoint {
    StopReason stop_reason = StopReason::converged;
    double gap = 0; ///< What its last steps gained, for each observation.
};

/// The score at a point, with its gradient and the standard error of an estimate.
struct Slope {
    double score;
    arma::vec gradient;
    double standard_error;
};
/// Gives nothing if the kernel overflows, or is indefinite, at the point.
using Landscape = std::function<std::optional<Slope>(const arma::vec& point)>;

struct AscentLimits {
    Index evaluations;
    double observations;
    double tolerance; ///< The least gain for each observation that keeps it going.
    std::function<bool()> is_late = {}; ///< If it is given, it can end the ascent after any step.
};

struct Box {
    arma::vec lower, upper;
    /// For each coordinate, how far a step of 1 goes; empty for 1 each.
    arma::vec strides = {};
};

/// Climbs by L-BFGS. The score is −∞ if the start itself has none.
Summit ascend(const Landscape& landscape, const arma::vec& start, const Box& box,
              const AscentLimits& limits);

} // namespace mercer::detail::gp
