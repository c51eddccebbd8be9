#include "simd/config.hpp"

#include "simd/indicators.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/indicators.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

void mark_differences_for(std::span<const double> x, const double* other, std::uint64_t* bits) {
    for (Index first = 0; first < std::ssize(x); first += 64) {
        std::uint64_t word = 0;
        const Index count = std::min<Index>(64, std::ssize(x) - first);
        for_vectors<double>(count, [&](auto d, Index j) MERCER_INLINE_LAMBDA {
            std::uint64_t some = 0;
            hn::StoreMaskBits(
                d, hn::Not(hn::Eq(hn::LoadU(d, &x[first + j]), hn::LoadU(d, other + first + j))),
                reinterpret_cast<std::uint8_t*>(&some));
            word |= some << j;
        });
        bits[first / 64] = word;
    }
}

/// The columns from `first` that one line of the table holds: for each line, its weight where the
/// column has a 1. The table stays in the first cache while all the rows read it.
template <typename T>
HWY_INLINE void spread_masks(const IndicatorTile& tile, Index first, T* table) {
    const Tag<T> d;
    constexpr Index width = indicator_line_bytes / sizeof(T);
    const std::uint64_t* const masks = tile.masks + first / indicator_width * tile.line_count;
    for (Index line = 0; line < tile.line_count; ++line) {
        const auto weight = hn::Set(d, sizeof(T) == 1 ? T(1) : static_cast<T>(tile.weights[line]));
        for (Index c = 0; c < width; c += lanes<T>) {
            const std::uint64_t bits = masks[line] >> (first % indicator_width + c);
            const auto has_one = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits));
            hn::Store(hn::IfThenElseZero(has_one, weight), d, table + line * width + c);
        }
    }
}

template <typename T> void sum_lines(const IndicatorTile tile, T* out, Index stride) {
    const Tag<T> d;
    constexpr Index width = indicator_line_bytes / sizeof(T);
    constexpr int vectors = std::min<Index>(4, width / lanes<T>);
    const Scratch scratch(tile.line_count * indicator_line_bytes / 4, Precision::f32);
    for (Index column = 0; column < tile.columns; column += vectors * lanes<T>) {
        if (column % width == 0) {
            spread_masks(tile, column, scratch.values().as<T>());
        }
        const auto* const table = scratch.values().as<std::byte>() + column % width * sizeof(T);
        for (Index row = 0; row < tile.rows; ++row) {
            Vector<T> sums[2]
                          [vectors]; // two of each, so that an addition need not wait for the last
            for_block<2, vectors>([&](int i, int v)
                                      MERCER_INLINE_LAMBDA { sums[i][v] = hn::Zero(d); });
            for (Index k = tile.starts[row], end = tile.starts[row + 1]; k < end;
                 k += indicator_group) {
                for_block<indicator_group, vectors>([&](int i, int v) MERCER_INLINE_LAMBDA {
                    const auto* const line = reinterpret_cast<const T*>(table + tile.lines[k + i]);
                    sums[i % 2][v] = hn::Add(sums[i % 2][v], hn::Load(d, line + v * lanes<T>));
                });
            }
            repeat<vectors>([&](int v) MERCER_INLINE_LAMBDA {
                hn::StoreU(hn::Add(sums[0][v], sums[1][v]), d,
                           out + row * stride + column + v * lanes<T>);
            });
        }
    }
}

void sum_shared_ones_for(const IndicatorTile& tile, const SharedOnes& out) {
    if (out.counts != nullptr) {
        sum_lines(tile, out.counts, out.stride);
    } else {
        out.sums.visit([&](auto* sums) HWY_ATTR { sum_lines(tile, sums, out.stride); });
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(mark_differences_for);
HWY_EXPORT(sum_shared_ones_for);

void mark_differences(std::span<const double> x, const double* other, std::uint64_t* bits) {
    HWY_DYNAMIC_DISPATCH(mark_differences_for)(x, other, bits);
}
void sum_shared_ones(const IndicatorTile& tile, const SharedOnes& out) {
    HWY_DYNAMIC_DISPATCH(sum_shared_ones_for)(tile, out);
}

} // namespace mercer::detail::simd
#endif
