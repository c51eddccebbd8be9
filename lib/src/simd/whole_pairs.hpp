#pragma once

#include "simd/pairs.hpp"

/// Dot products of whole numbers, which are exact and take fewer instructions or less memory.
namespace mercer::detail::simd {

/// Whether the instruction set in use multiplies pairs of 16-bit numbers in one instruction.
bool has_quick_whole_products();

/// A sum of squares under this keeps every dot product and distance within 32 bits.
inline constexpr double whole_square_limit = 0x1p29;

struct Rounded {
    double deviation; ///< The farthest that a number was from a whole one.
    double square;    ///< The sum of the whole numbers' squares.
};
/// out = round((x − origin) / step), for any size. It is of use only if `square` is under the
/// limit.
Rounded round_to_steps(std::span<const double> x, const double* origin, double step,
                       std::int16_t* out);

/// Each word holds two 16-bit features, and is laid out as a float is in `dense_pairs`.
struct WholeTile {
    Index rows, stride, words;
    const std::int32_t* row_words;
    const std::int32_t* panels;
    const std::int32_t* row_squares;
    const std::int32_t* column_squares;
    double unit;      ///< What a product of 1 stands for.
    Values overlaps;  ///< Written unless empty.
    Values distances; ///< Written unless empty.
};
void whole_pairs(const WholeTile& tile);

/// A table of indicators has a line for each feature, with a byte for each of this many samples.
inline constexpr Index indicator_width = 64;
/// A row lists the lines in which it has a 1, padded with a line of zeros to a multiple of this.
inline constexpr Index indicator_group = 4;
inline constexpr Index most_ones = 255;

struct IndicatorTile {
    Index rows;
    const std::int32_t* starts; ///< Of each row's list, and the end of the last.
    const std::uint16_t* lines;
    const std::uint8_t* table;
    std::uint8_t* counts; ///< Gets how many ones each row shares with each sample of the table.
    Index stride;
};
void count_shared_ones(const IndicatorTile& tile);

} // namespace mercer::detail::simd
