#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/spectrum.hpp>

namespace mercer::detail {

/// ½(K + Kᵀ) at `rows`.
arma::mat symmetric_block(const GramNode& gram, IndexSpan rows, const Run& run);

/// The lowest eigenpair of the block at `rows`.
Witness lowest_direction(const GramNode& gram, Indices rows, const Run& run);

/// The eigenvector of `k` for its lowest eigenvalue, which is known and is under −`tolerance`.
Witness lowest_direction(arma::mat k, double eigenvalue, double tolerance, const Run& run);

/// A witness on as few of `witness`'s rows as can be found, whose value is still under −`margin`.
Witness shorten(const GramNode& gram, Witness witness, double margin, const Run& run);

} // namespace mercer::detail
