#pragma once

#include <mercer/detail/gram/gram_node.hpp>

#include <armadillo>

namespace mercer::detail {

/// Which pairs of a Gram's samples are near enough to matter, if its kernel is narrow. The samples
/// are put in an order in which each piece of a tile's columns fills a small box. A row that is
/// beyond the kernel's reach from that box has only entries that rounding would lose in a sum.
class NearPairs {
public:
    /// Nothing unless the kernel is a function of one distance in a few features, and most pairs
    /// can be left out of a product in that precision.
    static std::optional<NearPairs> of(const GramNode& gram, Precision precision, const Run& run);

    /// The Gram's samples in the new order, to which all the other positions refer.
    const Indices& order() const { return order_; }
    /// The rows from `first` up to `end` that may matter to a piece of columns. `first` starts one.
    Indices rows_near(Index piece, Index first, Index end) const;

private:
    NearPairs(arma::mat points, Index group, bool is_squared, double reach, const Run& run);

    double share_left() const;

    Index group_;     ///< The samples in a piece.
    bool is_squared_; ///< Whether the distance is the squared Euclidean one, and not L1.
    double reach_;
    Reservation reserved_;
    Indices order_;
    arma::mat points_; ///< A row for each sample.
    arma::mat lows_;   ///< The boxes, with a column for each piece.
    arma::mat highs_;
};

} // namespace mercer::detail
