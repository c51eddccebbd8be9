#include "simd/config.hpp"

#include "simd/whole_pairs.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/whole_pairs.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

using Words = Vector<std::int32_t>;

bool has_quick_whole_products_for() { return HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4; }

/// Adds the products of the low halves and of the high halves of two vectors of words.
struct AddPairProducts {
    HWY_INLINE Words operator()(Words x, Words z, Words sum) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
        const Tag<std::int32_t> d;
        const Tag<std::int16_t> halves;
        Words unused = hn::Zero(d);
        return hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, x), hn::BitCast(halves, z), sum,
                                             unused);
#else
        const auto low = [](Words v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
        return hn::Add(sum, hn::Add(hn::Mul(low(x), low(z)),
                                    hn::Mul(hn::ShiftRight<16>(x), hn::ShiftRight<16>(z))));
#endif
    }
};

Rounded round_to_steps_for(std::span<const double> x, const double* origin, double step,
                           std::int16_t* out) {
    Rounded result{0, 0};
    Index j = 0;
    const auto round_some = [&](auto d) HWY_ATTR {
        using D = decltype(d);
        constexpr auto width = static_cast<Index>(hn::MaxLanes(D()));
        const auto most = hn::Set(d, 32767.0);
        auto deviation = hn::Zero(d);
        auto square = hn::Zero(d);
        for (; j + width <= std::ssize(x); j += width) {
            const auto steps = hn::Mul(hn::Sub(hn::LoadU(d, &x[j]), hn::LoadU(d, origin + j)),
                                       hn::Set(d, 1 / step));
            const auto whole = hn::Round(hn::Min(hn::Max(steps, hn::Neg(most)), most));
            deviation = hn::Max(deviation, hn::Abs(hn::Sub(steps, whole)));
            square = hn::MulAdd(whole, whole, square);
            const hn::Rebind<std::int16_t, D> narrow;
            hn::StoreU(hn::DemoteTo(narrow, hn::DemoteTo(hn::Rebind<std::int32_t, D>(), whole)),
                       narrow, out + j);
        }
        result.deviation = std::max(result.deviation, hn::GetLane(hn::MaxOfLanes(d, deviation)));
        result.square += hn::GetLane(hn::SumOfLanes(d, square));
    };
    round_some(Tag<double>());
    round_some(hn::CappedTag<double, 1>());
    return result;
}

template <typename T> void store_scaled(const std::int32_t* numbers, double unit, T* out) {
    const Tag<T> d;
    const hn::Rebind<std::int32_t, Tag<T>> whole;
    for (Index c = 0; c < 2 * lanes<std::int32_t>; c += lanes<T>) {
        Vector<T> v;
        if constexpr (sizeof(T) == 4) {
            v = hn::ConvertTo(d, hn::LoadU(whole, numbers + c));
        } else {
            v = hn::PromoteTo(d, hn::LoadU(whole, numbers + c));
        }
        hn::StoreU(hn::Mul(v, hn::Set(d, static_cast<T>(unit))), d, out + c);
    }
}

/// Writes the results of one row's two vectors of dot products.
template <typename T>
HWY_INLINE void store_whole(const WholeTile& tile, Index row, Index column, std::int32_t* dots) {
    const Tag<std::int32_t> d;
    const Index at = row * tile.stride + column;
    if (tile.overlaps.data != nullptr) {
        store_scaled(dots, tile.unit, tile.overlaps.as<T>() + at);
    }
    if (tile.distances.data != nullptr) {
        for (Index c = 0; c < 2 * lanes<std::int32_t>; c += lanes<std::int32_t>) {
            const Words dot = hn::LoadU(d, dots + c);
            const Words squares = hn::Add(hn::Set(d, tile.row_squares[row]),
                                          hn::LoadU(d, tile.column_squares + column + c));
            hn::StoreU(hn::Sub(squares, hn::Add(dot, dot)), d, dots + c);
        }
        store_scaled(dots, tile.unit, tile.distances.as<T>() + at);
    }
}

template <int Rows>
HWY_NOINLINE void whole_block(const std::int32_t* rows, const std::int32_t* const (&b)[2],
                              Index words, std::int32_t* dots) {
    const Tag<std::int32_t> d;
    Words sums[Rows][2];
    for_block<Rows, 2>([&](int r, int v) MERCER_INLINE_LAMBDA { sums[r][v] = hn::Zero(d); });
    sweep(rows, words, b, panel_bytes / 4, words, sums, AddPairProducts());
    for_block<Rows, 2>([&](int r, int v) MERCER_INLINE_LAMBDA {
        hn::StoreU(sums[r][v], d, dots + (2 * r + v) * lanes<std::int32_t>);
    });
}

template <typename T> void whole_tile(const WholeTile tile) {
    constexpr Index panel = panel_bytes / 4;
    constexpr Index width = 2 * lanes<std::int32_t>;
    const auto start = [&](Index c) {
        return tile.panels + c / panel * panel * tile.words + c % panel;
    };
    for (Index column = 0; column < tile.stride; column += width) {
        const std::int32_t* const b[2] = {start(column), start(column + width / 2)};
        for_row_blocks(tile.rows, [&]<int Rows>(Index row) HWY_ATTR {
            HWY_ALIGN std::int32_t dots[Rows * width];
            whole_block<Rows>(tile.row_words + row * tile.words, b, tile.words, dots);
            for (Index r = 0; r < Rows; ++r) {
                store_whole<T>(tile, row + r, column, dots + r * width);
            }
        });
    }
}

void whole_pairs_for(const WholeTile& tile) {
    const Values out = tile.overlaps.data != nullptr ? tile.overlaps : tile.distances;
    out.visit([&]<typename T>(const T*) HWY_ATTR { whole_tile<T>(tile); });
}

void count_shared_ones_for(const IndicatorTile& given) {
    const IndicatorTile tile = given; // a copy that the stores cannot alias
    const Tag<std::uint8_t> d;
    constexpr int width = std::min<Index>(4, indicator_width / lanes<std::uint8_t>);
    for (Index column = 0; column < indicator_width; column += width * lanes<std::uint8_t>) {
        for (Index row = 0; row < tile.rows; ++row) {
            Vector<std::uint8_t> sums[width];
            repeat<width>([&](int v) MERCER_INLINE_LAMBDA { sums[v] = hn::Zero(d); });
            for (Index k = tile.starts[row]; k < tile.starts[row + 1]; k += indicator_group) {
                for_block<indicator_group, width>([&](int i, int v) MERCER_INLINE_LAMBDA {
                    sums[v] = hn::Add(
                        sums[v], hn::LoadU(d, tile.table + tile.lines[k + i] * indicator_width +
                                                  column + v * lanes<std::uint8_t>));
                });
            }
            repeat<width>([&](int v) MERCER_INLINE_LAMBDA {
                hn::StoreU(sums[v], d,
                           tile.counts + row * tile.stride + column + v * lanes<std::uint8_t>);
            });
        }
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(has_quick_whole_products_for);
HWY_EXPORT(round_to_steps_for);
HWY_EXPORT(whole_pairs_for);
HWY_EXPORT(count_shared_ones_for);

bool has_quick_whole_products() { return HWY_DYNAMIC_DISPATCH(has_quick_whole_products_for)(); }
Rounded round_to_steps(std::span<const double> x, const double* origin, double step,
                       std::int16_t* out) {
    return HWY_DYNAMIC_DISPATCH(round_to_steps_for)(x, origin, step, out);
}
void whole_pairs(const WholeTile& tile) { HWY_DYNAMIC_DISPATCH(whole_pairs_for)(tile); }
void count_shared_ones(const IndicatorTile& tile) {
    HWY_DYNAMIC_DISPATCH(count_shared_ones_for)(tile);
}

} // namespace mercer::detail::simd
#endif
