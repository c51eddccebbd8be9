#include "simd/config.hpp"

#include "simd/bits.hpp"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/bits.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// Entry 16a + b is the number of ones in a AND b.
alignas(16) constexpr auto shared_ones = [] {
    std::array<std::uint8_t, 256> counts = {};
    for (unsigned k = 0; k < counts.size(); ++k) {
        counts[k] = static_cast<std::uint8_t>(std::popcount(k / 16 & k % 16));
    }
    return counts;
}();

/// A byte holds the count of this many groups.
constexpr Index byte_run = 63;

/// Adds to the counts of `padding` columns, whose table has lines `stride` apart.
HWY_INLINE void count_run(std::span<const std::uint32_t> nibbles, const std::uint8_t* table,
                          Index stride, std::int32_t* counts) {
    HWY_ALIGN std::uint8_t bytes[padding] = {};
#if HWY_TARGET == HWY_SCALAR
    for (const std::uint32_t nibble : nibbles) {
        for (Index c = 0; c < padding; ++c) {
            bytes[c] += shared_ones[nibble % 16 * 16 + table[nibble / 16 * stride + c]];
        }
    }
#else
    const hn::CappedTag<std::uint8_t, padding> d;
    for (Index c = 0; c < padding; c += static_cast<Index>(hn::Lanes(d))) {
        auto sum = hn::Zero(d);
        for (const std::uint32_t nibble : nibbles) {
            sum = hn::Add(sum, hn::TableLookupBytes(
                                   hn::LoadDup128(d, &shared_ones[std::size_t{nibble % 16} * 16]),
                                   hn::LoadU(d, table + nibble / 16 * stride + c)));
        }
        hn::Store(sum, d, bytes + c);
    }
#endif
    for (Index c = 0; c < padding; ++c) {
        counts[c] += bytes[c];
    }
}

template <typename T> void bit_tile(const PairTile tile, const BitOperands operands) {
    for (Index column = 0; column < tile.stride; column += padding) {
        const T* HWY_RESTRICT const selves = tile.column_selves.as<T>() + column;
        for (Index row = 0; row < tile.rows; ++row) {
            std::int32_t counts[padding] = {};
            const Index end = operands.starts[row + 1];
            for (Index k = operands.starts[row]; k < end; k += byte_run) {
                count_run({operands.nibbles + k, operands.nibbles + std::min(k + byte_run, end)},
                          operands.table + column, tile.stride, counts);
            }
            const Index at = row * tile.stride + column;
            if (tile.overlaps.data != nullptr) {
                std::copy_n(counts, padding, tile.overlaps.as<T>() + at);
            }
            if (tile.distances.data != nullptr) {
                T* HWY_RESTRICT const out = tile.distances.as<T>() + at;
                const T own = tile.row_selves.as<T>()[row];
                for (Index c = 0; c < padding; ++c) {
                    out[c] = own + selves[c] - static_cast<T>(2 * counts[c]);
                }
            }
        }
    }
}

void bit_pairs_for(const PairTile& tile, const BitOperands& operands) {
    tile.row_selves.visit([&]<typename T>(const T*) HWY_ATTR { bit_tile<T>(tile, operands); });
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(bit_pairs_for);

void bit_pairs(const PairTile& tile, const BitOperands& operands) {
    HWY_DYNAMIC_DISPATCH(bit_pairs_for)(tile, operands);
}

} // namespace mercer::detail::simd
#endif
