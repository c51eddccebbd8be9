#pragma once

#include "supervision.hpp"

#include <mercer/algorithms/ridge.hpp>

namespace mercer::detail::ridge {

/// The fit on a low-rank Gram. `targets` has one row for each of this process's samples.
std::pair<Expansion, Summary> solve_on_features(const Gram& gram, const arma::mat& targets,
                                                const Weights& weights, const KernelRidge& options,
                                                const Control& control);

} // namespace mercer::detail::ridge
