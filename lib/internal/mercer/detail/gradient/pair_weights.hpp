#pragma once

#include <mercer/detail/gram/tiles.hpp>

#include <armadillo>

namespace mercer::detail {

/// A weight for each pair of samples: what `given` writes to a tile of zeros, plus left·rightᵀ.
/// Either part may be left out. `given` is called concurrently.
struct PairWeights {
    TileUser given = {};
    arma::mat left = {};
    arma::mat right = {};
};

} // namespace mercer::detail
