#pragma once

#include <armadillo>

#include <functional>
#include <optional>

namespace mercer::detail::gp {

/// Gives the value at a point and sets the gradient there; or gives nothing, to end the search.
using Objective = std::function<std::optional<double>(const arma::vec& point, arma::vec& gradient)>;

/// Runs L-BFGS within bounds, until it can go no lower or `objective` ends it. The objective keeps
/// its own best point, and may throw. Throws Error if NLopt refuses the problem.
void minimise(const Objective& objective, arma::vec start, const arma::vec& lower,
              const arma::vec& upper);

} // namespace mercer::detail::gp
