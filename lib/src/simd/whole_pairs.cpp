#include "simd/config.hpp"

#include "simd/whole_pairs.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/whole_pairs.cpp"
#include <hwy/foreach_target.h>

#include "simd/pair_writer-inl.hpp"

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

/// The same for four bytes a word: those of x without a sign, and those of z with one.
struct AddByteProducts {
    HWY_INLINE Words operator()(Words x, Words z, Words sum) const {
        const Tag<std::int32_t> d;
        const auto even = [&](Words v) HWY_ATTR { return hn::And(v, hn::Set(d, 0x00FF00FF)); };
        const auto odd = [&](Words v) HWY_ATTR { return even(hn::ShiftRight<8>(v)); };
        const auto of_bits = [&](std::uint32_t bits)
                                 HWY_ATTR { return hn::Set(d, static_cast<std::int32_t>(bits)); };
        // Each byte of z is raised by 128, and the last product, with −128, takes that back.
        const Words raised = hn::Xor(z, of_bits(0x80808080));
        const AddPairProducts add;
        sum = add(odd(x), odd(raised), add(even(x), even(raised), sum));
        return add(hn::Add(even(x), odd(x)), of_bits(0xFF80FF80), sum);
    }
};

#if HWY_TARGET == HWY_AVX3
// The same, each in one instruction of VNNI. They are written out, because a target of Highway's
// that has them would compile every other loop once more.
struct AddPairProductsAtOnce {
    HWY_INLINE Words operator()(Words x, Words z, Words sum) const {
        asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(z.raw));
        return sum;
    }
};
struct AddByteProductsAtOnce {
    HWY_INLINE Words operator()(Words x, Words z, Words sum) const {
        asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(z.raw));
        return sum;
    }
};
#else
using AddPairProductsAtOnce = AddPairProducts;
using AddByteProductsAtOnce = AddByteProducts;
#endif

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
            const auto start = origin != nullptr ? hn::LoadU(d, origin + j) : hn::Zero(d);
            const auto steps = hn::Mul(hn::Sub(hn::LoadU(d, &x[j]), start), hn::Set(d, 1 / step));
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

template <int Rows, typename Step>
HWY_NOINLINE void whole_block(const std::int32_t* rows, const std::int32_t* const (&b)[2],
                              Index words, std::int32_t* dots) {
    const Tag<std::int32_t> d;
    Words sums[Rows][2];
    for_block<Rows, 2>([&](int r, int v) MERCER_INLINE_LAMBDA { sums[r][v] = hn::Zero(d); });
    sweep(rows, words, b, panel_bytes / 4, words, sums, Step());
    for_block<Rows, 2>([&](int r, int v) MERCER_INLINE_LAMBDA {
        hn::StoreU(sums[r][v], d, dots + (2 * r + v) * lanes<std::int32_t>);
    });
}

/// Calls `use.finish<Rows>(row, column, dots)` with the dot products of each block.
template <typename Use>
HWY_INLINE void for_whole_blocks(bool has_bytes, Index rows, Index columns, Index words,
                                 const std::int32_t* row_words, const std::int32_t* panels,
                                 const Use& use) {
    constexpr Index panel = panel_bytes / 4;
    constexpr Index width = 2 * lanes<std::int32_t>;
    const bool is_fused = uses_vnni();
    const auto start = [&](Index c) { return panels + c / panel * panel * words + c % panel; };
    HWY_ALIGN std::int32_t dots[block_rows * width];
    for (Index column = 0; column < columns; column += width) {
        const std::int32_t* const b[2] = {start(column), start(column + width / 2)};
        for_overlapping_row_blocks(rows, [&]<int Rows>(Index row) HWY_ATTR {
            const auto block = has_bytes ? (is_fused ? whole_block<Rows, AddByteProductsAtOnce>
                                                     : whole_block<Rows, AddByteProducts>)
                                         : (is_fused ? whole_block<Rows, AddPairProductsAtOnce>
                                                     : whole_block<Rows, AddPairProducts>);
            block(row_words + row * words, b, words, dots);
            use.template finish<Rows>(row, column, dots);
        });
    }
}

/// Writes a block of dot products on a common lattice.
template <typename T> struct LatticeBlock {
    WholeTile tile;

    template <int Rows> HWY_INLINE void finish(Index row, Index column, std::int32_t* dots) const {
        for (Index r = 0; r < Rows; ++r) {
            store_whole<T>(tile, row + r, column, dots + 2 * r * lanes<std::int32_t>);
        }
    }
};

/// Scales a block of dot products by their samples' steps, and writes it.
struct RoundedBlock {
    const BlockWriter<float>& writer;
    const float* row_steps;
    const float* column_steps;

    template <int Rows>
    HWY_INLINE void finish(Index row, Index column, const std::int32_t* dots) const {
        const Tag<float> d;
        Vector<float> sums[Rows][2];
        for_block<Rows, 2>([&](int r, int v) MERCER_INLINE_LAMBDA {
            const Words dot = hn::LoadU(Tag<std::int32_t>(), dots + (2 * r + v) * lanes<float>);
            sums[r][v] = hn::Mul(hn::Mul(hn::ConvertTo(d, dot), hn::Set(d, row_steps[row + r])),
                                 hn::LoadU(d, column_steps + column + v * lanes<float>));
        });
        writer.add_indicators(row, column, sums);
        writer.store(row, column, sums);
    }
};

void rounded_pairs_for(const PairTile& tile, RoundedOperand rows, RoundedOperand panels,
                       Index words) {
    const BlockWriter<float> writer(tile);
    for_whole_blocks(false, tile.rows, tile.stride, words, rows.words, panels.words,
                     RoundedBlock{writer, rows.steps, panels.steps});
}

void whole_pairs_for(const WholeTile& tile) {
    const Values out = tile.overlaps.data != nullptr ? tile.overlaps : tile.distances;
    out.visit([&]<typename T>(const T*) HWY_ATTR {
        for_whole_blocks(tile.has_bytes, tile.rows, tile.stride, tile.words, tile.row_words,
                         tile.panels, LatticeBlock<T>{tile});
    });
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(has_quick_whole_products_for);
HWY_EXPORT(round_to_steps_for);
HWY_EXPORT(whole_pairs_for);
HWY_EXPORT(rounded_pairs_for);

bool has_quick_whole_products() { return HWY_DYNAMIC_DISPATCH(has_quick_whole_products_for)(); }
Rounded round_to_steps(std::span<const double> x, const double* origin, double step,
                       std::int16_t* out) {
    return HWY_DYNAMIC_DISPATCH(round_to_steps_for)(x, origin, step, out);
}
void whole_pairs(const WholeTile& tile) { HWY_DYNAMIC_DISPATCH(whole_pairs_for)(tile); }
void rounded_pairs(const PairTile& tile, RoundedOperand rows, RoundedOperand panels, Index words) {
    HWY_DYNAMIC_DISPATCH(rounded_pairs_for)(tile, rows, panels, words);
}

} // namespace mercer::detail::simd
#endif
