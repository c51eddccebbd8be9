#include "simd/config.hpp"

#include "simd/pairs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/pairs.cpp"
#include <hwy/foreach_target.h>

#include "simd/pair_writer-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

struct AddMinimum {
    template <typename V> HWY_INLINE V operator()(V x, V z, V sum) const {
        return hn::Add(sum, hn::Min(x, z));
    }
};

/// The length that the segments from 0 to x and from 0 to z share. Unlike the minimum, it is 0
/// wherever either is, as sparse rows need.
struct AddSharedLength {
    template <typename V> HWY_INLINE V operator()(V x, V z, V sum) const {
        const auto zero = hn::Zero(hn::DFromV<V>());
        return hn::Add(sum, hn::Max(hn::Max(hn::Min(x, z), hn::Neg(hn::Max(x, z))), zero));
    }
};

struct AddHarmonic {
    template <typename V> HWY_INLINE V operator()(V x, V z, V sum) const {
        const auto least = hn::Set(hn::DFromV<V>(), std::numeric_limits<hn::TFromV<V>>::min());
        return hn::MulAdd(hn::Add(x, x), hn::Div(z, hn::Max(hn::Add(x, z), least)), sum);
    }
};

template <typename T, typename Step>
void dense_tile(const PairTile& tile, const T* rows, const T* panels, Index depth, Step step) {
    constexpr Index panel = panel_bytes / sizeof(T);
    const BlockWriter<T> writer(tile);
    const auto start = [=](Index c) { return panels + c / panel * panel * depth + c % panel; };
    for (Index column = 0; column < tile.stride; column += 2 * lanes<T>) {
        const T* const b[2] = {start(column), start(column + lanes<T>)};
        for_overlapping_row_blocks(tile.rows, [&]<int Rows>(Index row) MERCER_INLINE_LAMBDA {
            Vector<T> sums[Rows][2];
            for_block<Rows, 2>([&](int r, int v)
                                   MERCER_INLINE_LAMBDA { sums[r][v] = hn::Zero(Tag<T>()); });
            sweep(rows + row * depth, depth, b, panel, depth, sums, step);
            if constexpr (std::is_same_v<Step, MultiplyAdd>) {
                writer.add_indicators(row, column, sums);
            }
            writer.store(row, column, sums);
        });
    }
}

template <typename T, int Width, typename Step>
HWY_INLINE void sparse_columns(const PairTile& tile, const SparseOperands& in, Index column,
                               Step step) {
    const Tag<T> d;
    const T* const table = in.table.as<T>() + column;
    const BlockWriter<T> writer(tile);
    for (Index row = 0; row < tile.rows; ++row) {
        Vector<T> sums[1][Width];
        repeat<Width>([&](int v) MERCER_INLINE_LAMBDA { sums[0][v] = hn::Zero(d); });
        for (Index k = in.starts[row]; k < in.starts[row + 1]; ++k) {
            const T* const line = table + in.lines[in.features[k]] * table_width;
            const auto value = hn::Set(d, in.values.as<T>()[k]);
            repeat<Width>([&](int v) MERCER_INLINE_LAMBDA {
                sums[0][v] = step(value, hn::LoadU(d, line + v * lanes<T>), sums[0][v]);
            });
        }
        writer.store(row, column, sums);
    }
}

template <typename T, typename Step>
void sparse_tile(const PairTile& tile, const SparseOperands& operands, Step step) {
    constexpr int wide = std::min<Index>(8, table_width / lanes<T>);
    Index column = 0;
    for (; column + wide * lanes<T> <= tile.stride; column += wide * lanes<T>) {
        sparse_columns<T, wide>(tile, operands, column, step);
    }
    if constexpr (wide * lanes<T> > padding) {
        if (column < tile.stride) {
            sparse_columns<T, padding / lanes<T>>(tile, operands, column, step);
        }
    }
}

/// Calls `compute(T(), step)` for the tile's precision and pairing.
template <typename Minimum, typename Compute>
void choose(const PairTile& tile, const Compute& compute) {
    tile.row_selves.visit([&]<typename T>(const T*) HWY_ATTR {
        switch (tile.pairing) {
        case Pairing::product:
            return compute(T(), MultiplyAdd());
        case Pairing::minimum:
            return compute(T(), Minimum());
        case Pairing::harmonic:
            return compute(T(), AddHarmonic());
        }
    });
}

template <typename T> void transpose(const void* const* rows, T* out, Index depth) {
    constexpr Index panel = panel_bytes / sizeof(T);
    const auto row = [=](Index i) { return static_cast<const T*>(rows[i]); };
    Index done = 0;
#if HWY_TARGET != HWY_SCALAR
    // Squares of one 128-bit vector a side. Each pass of interleaving moves one bit of the index.
    constexpr Index side = 16 / sizeof(T);
    const hn::Full128<T> d;
    for (; done + side <= depth; done += side) {
        for (Index first = 0; first < panel; first += side) {
            hn::Vec<decltype(d)> v[side];
            for (Index i = 0; i < side; ++i) {
                v[i] = hn::LoadU(d, row(first + i) + done);
            }
            for (Index pass = 1; pass < side; pass *= 2) {
                hn::Vec<decltype(d)> mixed[side];
                for (Index i = 0; i < side / 2; ++i) {
                    mixed[2 * i] = hn::InterleaveLower(d, v[i], v[i + side / 2]);
                    mixed[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + side / 2]);
                }
                for (Index i = 0; i < side; ++i) {
                    v[i] = mixed[i];
                }
            }
            for (Index j = 0; j < side; ++j) {
                hn::StoreU(v[j], d, out + (done + j) * panel + first);
            }
        }
    }
#endif
    for (; done < depth; ++done) {
        for (Index i = 0; i < panel; ++i) {
            out[done * panel + i] = row(i)[done];
        }
    }
}

void make_panel_for(const void* const* rows, Values panel) {
    panel.visit([&](auto* out) HWY_ATTR { transpose(rows, out, panel.bytes() / panel_bytes); });
}

void dense_pairs_for(const PairTile& tile, Values rows, Values panels, Index depth) {
    choose<AddMinimum>(tile, [&]<typename T>(T, auto step) HWY_ATTR {
        dense_tile<T>(tile, rows.as<T>(), panels.as<T>(), depth, step);
    });
}

void sparse_pairs_for(const PairTile& tile, const SparseOperands& operands) {
    choose<AddSharedLength>(tile, [&]<typename T>(T, auto step)
                                      HWY_ATTR { sparse_tile<T>(tile, operands, step); });
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(make_panel_for);
HWY_EXPORT(dense_pairs_for);
HWY_EXPORT(sparse_pairs_for);

void make_panel(const void* const* rows, Values panel) {
    HWY_DYNAMIC_DISPATCH(make_panel_for)(rows, panel);
}
void dense_pairs(const PairTile& tile, Values rows, Values panels, Index depth) {
    HWY_DYNAMIC_DISPATCH(dense_pairs_for)(tile, rows, panels, depth);
}
void sparse_pairs(const PairTile& tile, const SparseOperands& operands) {
    HWY_DYNAMIC_DISPATCH(sparse_pairs_for)(tile, operands);
}

} // namespace mercer::detail::simd
#endif
