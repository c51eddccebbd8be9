#pragma once

#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/detail/gram/tiles.hpp>

namespace mercer::detail {

/// The sparse coefficients of the rows of one tile.
class CoefficientBlock {
public:
    /// One for each piece of `rows`.
    static std::vector<CoefficientBlock> cut(const Coefficients& coefficients, const Strip& rows);

    /// Adds the tile's part to each output's sums, which are `stride` apart and padded.
    void apply(const Tile& tile, double* sums, Index stride) const;

private:
    Indices outputs_;
    Indices starts_;
    std::vector<std::int32_t> rows_;
    std::vector<double> values_;
    bool is_full_ = false;
};

} // namespace mercer::detail
