#pragma once

#include <mercer/detail/kernel/program.hpp>

/// Tiles of overlaps and distances between vectors.
namespace mercer::detail::simd {

/// Dense columns are packed in panels one cache line wide: for each feature in turn, its values in
/// that many samples. The layout is the same for every instruction set.
inline constexpr Index panel_bytes = 64;

/// Sparse columns are spread over a table this wide, with one line for each feature they use.
inline constexpr Index table_width = 64;

/// A distance below this part of the two self-overlaps has lost too many digits to cancellation.
inline constexpr double cancellation_limit = 0x1p-16;

/// What some features that are kept apart add to each overlap of a tile: `unit` times a count, or
/// a sum in the tile's precision, or nothing if neither is given.
struct SharedOnes {
    std::uint8_t* counts = nullptr;
    double unit = 0;
    Values sums = {};
    Index stride = 0;
};

struct PairTile {
    Pairing pairing;
    Index rows;
    Index stride;
    Values row_selves;    ///< o(x, x) for each row.
    Values column_selves; ///< Padded with 1.
    Values overlaps;      ///< Written unless empty.
    Values distances;     ///< Written unless empty.
    /// Gets the row and column of each distance that must be recomputed.
    std::vector<std::pair<Index, Index>>* suspects;
    SharedOnes shared = {}; ///< Only dense tiles of products read it.
};

/// Transposes one cache line's worth of rows into `panel`.
void make_panel(const void* const* rows, Values panel);

/// `rows` is row-major, with `depth` features.
void dense_pairs(const PairTile& tile, Values rows, Values panels, Index depth);

struct SparseOperands {
    const Index* starts;          ///< The rows, compressed.
    const std::int32_t* features; ///< Their columns.
    Values values;
    const std::int32_t* lines; ///< Each feature's line in `table`; line 0 is all zeros.
    Values table;
};
void sparse_pairs(const PairTile& tile, const SparseOperands& operands);

} // namespace mercer::detail::simd
