#pragma once

#include "simd/pairs.hpp"

/// Dot products of features that take two values, which are counted and not multiplied.
namespace mercer::detail::simd {

/// Sets bit j of `bits` if x[j] ≠ other[j], and clears it otherwise, for any size.
void mark_differences(std::span<const double> x, const double* other, std::uint64_t* bits);

/// A mask has a bit for each of this many samples, and there is one for each indicator: its line.
inline constexpr Index indicator_width = 64;
/// A row lists the lines in which it has a 1, padded with a line of zeros to a multiple of this.
inline constexpr Index indicator_group = 4;
/// The most that a count can hold.
inline constexpr Index most_ones = 255;
/// The masks are spread over a table with lines of this many bytes.
inline constexpr Index indicator_line_bytes = 64;

struct IndicatorTile {
    Index rows;
    Index columns;              ///< Padded.
    const std::int32_t* starts; ///< Of each row's list, and the end of the last.
    const std::int32_t* lines;  ///< Each is a line's number, times `indicator_line_bytes`.
    Index line_count;
    const std::uint64_t* masks; ///< All the lines of the first columns, then those of the next.
    const double* weights;      ///< Of each line. Counts do not read them.
};
/// Writes how many ones each row shares with each column, or the sum of their weights. The stride
/// of `out` is a multiple of `indicator_width`.
void sum_shared_ones(const IndicatorTile& tile, const SharedOnes& out);

} // namespace mercer::detail::simd
