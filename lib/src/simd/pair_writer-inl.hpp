// The last step of a tile of pairs: from overlaps in registers to overlaps and distances in memory.
// Highway includes this once for each target.
#if defined(MERCER_SIMD_PAIR_WRITER) == defined(HWY_TARGET_TOGGLE)
#ifdef MERCER_SIMD_PAIR_WRITER
#undef MERCER_SIMD_PAIR_WRITER
#else
#define MERCER_SIMD_PAIR_WRITER
#endif

#include "simd/blocks-inl.hpp"
#include "simd/pairs.hpp"

#include <bit>

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// False for NaN too, which overflowing self-overlaps give.
template <typename V> HWY_INLINE auto is_sound(V distance, V selves) {
    return hn::Gt(distance,
                  hn::Mul(selves, hn::Set(hn::DFromV<V>(), hn::TFromV<V>(cancellation_limit))));
}

template <typename T>
HWY_NOINLINE void note_suspects(const PairTile& tile, Index row, Index rows, Index column,
                                Index columns) {
    const Tag<T> d;
    for (Index r = row; r < row + rows; ++r) {
        for (Index c = column; c < column + columns; c += lanes<T>) {
            const auto selves = hn::Add(hn::Set(d, tile.row_selves.as<T>()[r]),
                                        hn::LoadU(d, tile.column_selves.as<T>() + c));
            const auto distance = hn::LoadU(d, tile.distances.as<T>() + r * tile.stride + c);
            std::uint64_t bits = 0;
            hn::StoreMaskBits(d, hn::Not(is_sound(distance, selves)),
                              reinterpret_cast<std::uint8_t*>(&bits));
            for (; bits != 0; bits &= bits - 1) {
                tile.suspects->push_back({r, c + std::countr_zero(bits)});
            }
        }
    }
}

template <typename T> HWY_INLINE Vector<T> load_counts(const std::uint8_t* counts) {
    const hn::Rebind<std::int32_t, Tag<T>> whole;
    const auto numbers =
        hn::PromoteTo(whole, hn::LoadU(hn::Rebind<std::uint8_t, Tag<T>>(), counts));
    if constexpr (sizeof(T) == 4) {
        return hn::ConvertTo(Tag<T>(), numbers);
    } else {
        return hn::PromoteTo(Tag<T>(), numbers);
    }
}

/// Stores register blocks of overlaps, the distances that follow from them, or both. It copies what
/// it needs of the tile, which the compiler would otherwise load again after every store.
template <typename T> class BlockWriter {
public:
    HWY_INLINE explicit BlockWriter(const PairTile& tile)
        : tile_(tile), stride_(tile.stride), overlaps_(tile.overlaps.as<T>()),
          distances_(tile.distances.as<T>()), row_selves_(tile.row_selves.as<T>()),
          column_selves_(tile.column_selves.as<T>()) {
        for (Index r = 0; r < tile.rows; ++r) {
            largest_row_self_ = std::max(largest_row_self_, row_selves_[r]);
        }
    }

    /// Adds the indicators' part of the overlaps, if the tile has one.
    template <int Rows, int Width>
    HWY_INLINE void add_indicators(Index row, Index column, Vector<T> (&sums)[Rows][Width]) const {
        const Tag<T> d;
        const Index stride = tile_.shared.stride;
        if (const std::uint8_t* const counts = tile_.shared.counts) {
            const auto unit = hn::Set(d, static_cast<T>(tile_.shared.unit));
            for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA {
                const Index at = (row + r) * stride + column + v * lanes<T>;
                sums[r][v] = hn::MulAdd(unit, load_counts<T>(counts + at), sums[r][v]);
            });
        } else if (const T* const weighted = tile_.shared.sums.template as<T>()) {
            for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA {
                const Index at = (row + r) * stride + column + v * lanes<T>;
                sums[r][v] = hn::Add(hn::LoadU(d, weighted + at), sums[r][v]);
            });
        }
    }

    template <int Rows, int Width>
    HWY_INLINE void store(Index row, Index column, const Vector<T> (&sums)[Rows][Width]) const {
        const Tag<T> d;
        const Index corner = row * stride_ + column;
        if (overlaps_ != nullptr) {
            for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA {
                hn::StoreU(sums[r][v], d, overlaps_ + corner + r * stride_ + v * lanes<T>);
            });
        }
        if (distances_ == nullptr) {
            return;
        }
        Vector<T> selves[Width];
        Vector<T> least[Width];
        repeat<Width>([&](int v) MERCER_INLINE_LAMBDA {
            selves[v] = hn::LoadU(d, column_selves_ + column + v * lanes<T>);
        });
        for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA {
            const auto distance = hn::NegMulAdd(
                hn::Set(d, T(2)), sums[r][v], hn::Add(hn::Set(d, row_selves_[row + r]), selves[v]));
            hn::StoreU(distance, d, distances_ + corner + r * stride_ + v * lanes<T>);
            least[v] = r == 0 ? distance : hn::Min(least[v], distance);
        });
        // One test for each column clears nearly every block.
        auto sound = hn::Eq(hn::Zero(d), hn::Zero(d));
        repeat<Width>([&](int v) MERCER_INLINE_LAMBDA {
            sound = hn::And(sound,
                            is_sound(least[v], hn::Add(selves[v], hn::Set(d, largest_row_self_))));
        });
        if (HWY_UNLIKELY(!hn::AllTrue(d, sound))) {
            note_suspects<T>(tile_, row, Rows, column, Width * lanes<T>);
        }
    }

private:
    const PairTile& tile_;
    Index stride_;
    T* overlaps_;
    T* distances_;
    const T* row_selves_;
    const T* column_selves_;
    T largest_row_self_ = 0;
};

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
