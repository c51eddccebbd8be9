#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/tiles.hpp>

namespace mercer::detail {

/// Linear functions of the kernel values, laid out to be applied a tile at a time.
///
/// The weights are large and cancel, so rounding them to float would change the function in a way
/// that no number of samples averages out. For float tiles each is split into two floats.
class TileFunctions {
public:
    /// `weights` has a column for each function, and `stride` is their padded length.
    TileFunctions(const arma::mat& weights, Index stride, Precision precision);

    /// The distance between two samples' values.
    Index width() const { return width_; }
    void add(const Tile& tile, double* values) const;

private:
    bool is_blocked_;
    Index width_;
    Index stride_;
    std::vector<Buffer> parts_; ///< They sum to the weights, which are transposed if blocked.
};

} // namespace mercer::detail
