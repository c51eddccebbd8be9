#pragma once

#include "kernel/feature_fold.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/tiles.hpp>
#include <mercer/detail/kernel/tape.hpp>
#include <mercer/detail/samples/vectors.hpp>

/// From the slopes G in a pair quantity q to those in a row's features: Σⱼ Gᵢⱼ·∂q(x, zⱼ)/∂x.
namespace mercer::detail {

/// Some vectors written out in full, one in each column, with zeros below up to `height`.
arma::mat written_out(const Samples& samples, IndexSpan which, Index height);

/// The samples z of some columns, as one quantity reads them.
class Partners {
public:
    /// `width` is that of these samples or of the rows', whichever is greater.
    Partners(const QuantityMeaning& quantity, const Samples& samples, IndexSpan which, Index width);

    /// The height of the sums: one for each feature, then the sum of G, then padding.
    Index sum_size() const { return round_up(width_ + 1, simd::product_padding); }
    /// Adds a tile of G to `sums`, which has a column for each of the rows' samples `x`. The tile's
    /// first column is a position in `which`.
    void add(const Tile& g, const arma::mat& x, arma::mat& sums) const;
    /// Adds what the sums come to, in each feature of each row, to `slopes`.
    void finish(const arma::mat& x, const arma::mat& sums, arma::mat& slopes) const;

private:
    template <typename Slope>
    void add_entries(const Tile& g, const arma::mat& x, arma::mat& sums, Slope slope) const;

    void add_fold(const Tile& g, const arma::mat& x, arma::mat& sums) const;

    QuantityMeaning quantity_;
    std::optional<FeatureFormula> fold_slope_;
    Samples samples_;
    IndexSpan which_;
    Index width_;
    arma::vec centre_; ///< Distances from products cancel least about the mean.
    arma::mat dense_;  ///< z − centre and then 1, in columns; empty for wide sparse samples.
};

} // namespace mercer::detail
