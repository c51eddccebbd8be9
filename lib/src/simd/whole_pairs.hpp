#pragma once

#include "simd/pairs.hpp"

/// Dot products of whole numbers, which are exact and take fewer instructions or less memory.
namespace mercer::detail::simd {

/// Whether the processor has VNNI, and it is allowed and of the instruction set in use.
bool uses_vnni();

/// Whether the instruction set in use multiplies pairs of 16-bit numbers in one instruction.
bool has_quick_whole_products();

/// A sum of squares under this keeps every dot product and distance within 32 bits.
inline constexpr double whole_square_limit = 0x1p29;

struct Rounded {
    double deviation; ///< The farthest that a number was from a whole one.
    double square;    ///< The sum of the whole numbers' squares.
};
/// out = round((x − origin) / step), for any size, and held within 16 bits. A null `origin` is 0.
Rounded round_to_steps(std::span<const double> x, const double* origin, double step,
                       std::int16_t* out);

/// Each word holds two 16-bit features or four bytes, and is laid out as a float is in
/// `dense_pairs`. The rows' bytes have no sign, and the columns' have one.
struct WholeTile {
    bool has_bytes;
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

/// Vectors of whole numbers no longer than this have dot products within 32 bits.
inline constexpr double longest_whole_vector = 46'340;

/// One side of a tile whose samples each have a step of their own. The words are as above.
struct RoundedOperand {
    const std::int32_t* words;
    const float* steps;
};
/// As `dense_pairs`, for products in float.
void rounded_pairs(const PairTile& tile, RoundedOperand rows, RoundedOperand panels, Index words);

} // namespace mercer::detail::simd
