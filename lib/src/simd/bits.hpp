#pragma once

#include "simd/pairs.hpp"

/// Tiles of rows of bits: an AND and a population count, four bits at a time, by table look-up.
namespace mercer::detail::simd {

struct BitOperands {
    /// Each row lists its groups of four bits that are not all 0, as 16·position + value.
    const std::int32_t* starts;
    const std::uint32_t* nibbles;
    /// For each position, a byte with that group for each of the tile's columns.
    const std::uint8_t* table;
};
/// On zeros and ones, every pairing has the same overlap, and the same distance.
void bit_pairs(const PairTile& tile, const BitOperands& operands);

} // namespace mercer::detail::simd
