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

/// Writes the weights to a tile of zeros.
TileUser tiles_of(const PairWeights& weights);

/// The same for `factor` times a symmetric matrix, which must outlive the result.
TileUser tiles_of_matrix(const arma::mat& weights, double factor);

/// The sum of each row of the weights of `size` samples, after `multiply`, if that is given, has
/// changed each tile of them.
arma::vec weighted_row_sums(const PairWeights& weights, Index size, const TileUser& multiply,
                            const Run& run);

} // namespace mercer::detail
