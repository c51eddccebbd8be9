// Register blocks that several files share. Highway includes this once for each target.
#if defined(MERCER_SIMD_BLOCKS) == defined(HWY_TARGET_TOGGLE)
#ifdef MERCER_SIMD_BLOCKS
#undef MERCER_SIMD_BLOCKS
#else
#define MERCER_SIMD_BLOCKS
#endif

#include <mercer/detail/simd/simd.hpp>

#include <hwy/highway.h>

#include <algorithm>
#include <utility>

#undef MERCER_INLINE_LAMBDA
#define MERCER_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T> using Tag = hn::ScalableTag<T>;
template <typename T> using Vector = hn::Vec<Tag<T>>;
template <typename T> inline constexpr Index lanes = hn::MaxLanes(Tag<T>());

/// With two vectors a row, this many rows of sums fill the registers and leave room for operands.
inline constexpr int block_rows = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 12 : 6;

template <typename Use, int... Each>
HWY_INLINE void repeat_for(const Use& use, std::integer_sequence<int, Each...> /*all*/) {
    (use(Each), ...);
}

/// Calls `use(0)` to `use(Count − 1)`. With a loop instead, GCC leaves a block of sums on the
/// stack, and storing and loading it costs as much as ten features.
template <int Count, typename Use> HWY_INLINE void repeat(const Use& use) {
    repeat_for(use, std::make_integer_sequence<int, Count>());
}

/// Calls `use(r, v)` for each vector of a register block, row by row.
template <int Rows, int Width, typename Use> HWY_INLINE void for_block(const Use& use) {
    repeat<Rows * Width>([&](int k) MERCER_INLINE_LAMBDA { use(k / Width, k % Width); });
}

/// Covers [0, size) with `use(tag, first)`: whole vectors, and then single lanes.
template <typename T, typename Use> HWY_INLINE void for_vectors(Index size, const Use& use) {
    Index i = 0;
    for (; i + lanes<T> <= size; i += lanes<T>) {
        use(Tag<T>(), i);
    }
    for (; i < size; ++i) {
        use(hn::CappedTag<T, 1>(), i);
    }
}

/// sums[r][v] = step(a[r][k], b[v][k], sums[r][v]) for each k, with a's entries broadcast.
template <int Rows, int Width, typename T, typename V, typename Step>
HWY_INLINE void sweep(const T* a, Index a_stride, const T* const (&b)[Width], Index b_stride,
                      Index depth, V (&sums)[Rows][Width], Step step) {
    const hn::DFromV<V> d;
    for (Index k = 0; k < depth; ++k) {
        V right[Width];
        repeat<Width>([&](int v)
                          MERCER_INLINE_LAMBDA { right[v] = hn::LoadU(d, b[v] + k * b_stride); });
        for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA {
            sums[r][v] = step(hn::Set(d, a[r * a_stride + k]), right[v], sums[r][v]);
        });
    }
}

struct MultiplyAdd {
    template <typename V> HWY_INLINE V operator()(V x, V z, V sum) const {
        return hn::MulAdd(x, z, sum);
    }
};

/// Covers [0, rows) with `block.template operator()<Rows>(first)`, in the largest blocks that fit.
template <typename Block> HWY_INLINE void for_row_blocks(Index rows, const Block& block) {
    Index first = 0;
    for (; first + block_rows <= rows; first += block_rows) {
        block.template operator()<block_rows>(first);
    }
    for (; first + 4 <= rows; first += 4) {
        block.template operator()<4>(first);
    }
    for (; first < rows; ++first) {
        block.template operator()<1>(first);
    }
}

/// The same for a block that may be computed twice. The last few rows then go as four, since one
/// alone has too few sums to keep the multipliers busy.
template <typename Block>
HWY_INLINE void for_overlapping_row_blocks(Index rows, const Block& block) {
    Index first = 0;
    for (; first + block_rows <= rows; first += block_rows) {
        block.template operator()<block_rows>(first);
    }
    for (; first < rows && rows >= 4; first += 4) {
        block.template operator()<4>(std::min(first, rows - 4));
    }
    for (; first < rows; ++first) {
        block.template operator()<1>(first);
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
