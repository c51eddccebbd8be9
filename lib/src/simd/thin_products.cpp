// Products of a large matrix and a few vectors. Each entry of the matrix is used so few times that
// packing it would cost more than the arithmetic, so it is read where it is.

#include "simd/config.hpp"

#include <mercer/detail/simd/matrices.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/thin_products.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// With six vectors, this many sums for each fill the registers.
constexpr int sums_per_vector = block_rows / 3;

/// For a matrix that is stored by rows: `Rows` of them meet `Count` vectors in dot products.
template <int Rows, int Count>
HWY_INLINE void add_dot_block(Strided c, double scale, Strided a, Strided b) {
    const Tag<double> d;
    Vector<double> sums[Count][Rows];
    for_block<Count, Rows>([&](int j, int i) MERCER_INLINE_LAMBDA { sums[j][i] = hn::Zero(d); });
    Index k = 0;
    for (; k + lanes<double> <= b.rows; k += lanes<double>) {
        Vector<double> left[Rows];
        repeat<Rows>([&](int i)
                         MERCER_INLINE_LAMBDA { left[i] = hn::LoadU(d, a.data + i * a.down + k); });
        for_block<Count, Rows>([&](int j, int i) MERCER_INLINE_LAMBDA {
            sums[j][i] = hn::MulAdd(left[i], hn::LoadU(d, b.data + j * b.across + k), sums[j][i]);
        });
    }
    for_block<Count, Rows>([&](int j, int i) MERCER_INLINE_LAMBDA {
        double sum = hn::GetLane(hn::SumOfLanes(d, sums[j][i]));
        for (Index rest = k; rest < b.rows; ++rest) {
            sum += a.at(i, rest) * b.at(rest, j);
        }
        c.at(i, j) += scale * sum;
    });
}

/// For a matrix that is stored by columns: `Width` registers of rows sum a few of them.
template <int Width, int Count, typename D>
HWY_INLINE void add_column_block(D d, Strided c, double scale, Strided a, Strided b) {
    constexpr auto step = static_cast<Index>(hn::MaxLanes(D()));
    const double* columns[Width];
    hn::Vec<D> sums[Count][Width];
    repeat<Width>([&](int v) MERCER_INLINE_LAMBDA { columns[v] = a.data + v * step; });
    for_block<Count, Width>([&](int j, int v) MERCER_INLINE_LAMBDA { sums[j][v] = hn::Zero(d); });
    sweep(b.data, b.across, columns, a.across, b.rows, sums, MultiplyAdd());
    for_block<Count, Width>([&](int j, int v) MERCER_INLINE_LAMBDA {
        double* const own = c.data + j * c.across + v * step;
        hn::StoreU(hn::MulAdd(hn::Set(d, scale), sums[j][v], hn::LoadU(d, own)), d, own);
    });
}

template <int Count> HWY_NOINLINE void add_vectors(Strided c, double scale, Strided a, Strided b) {
    Index i = 0;
    const auto rest = [&](Strided whole) {
        return whole.block(i, 0, whole.rows - i, whole.columns);
    };
    if (a.down != 1) {
        for (; i + sums_per_vector <= c.rows; i += sums_per_vector) {
            add_dot_block<sums_per_vector, Count>(rest(c), scale, rest(a), b);
        }
        for (; i < c.rows; ++i) {
            add_dot_block<1, Count>(rest(c), scale, rest(a), b);
        }
        return;
    }
    for (constexpr Index step = sums_per_vector * lanes<double>; i + step <= c.rows; i += step) {
        add_column_block<sums_per_vector, Count>(Tag<double>(), rest(c), scale, rest(a), b);
    }
    for (; i < c.rows; ++i) {
        add_column_block<1, Count>(hn::CappedTag<double, 1>(), rest(c), scale, rest(a), b);
    }
}

void add_thin_product_for(Strided c, double scale, Strided a, Strided b) {
    // A piece of the matrix is a few long runs of memory, and stays in cache for all the vectors.
    const Index height = a.down == 1 ? 1024 : 16;
    const Index depth = a.down == 1 ? 16 : 2048;
    for (Index k = 0; k < b.rows; k += depth) {
        const Index deep = std::min(depth, b.rows - k);
        for (Index i = 0; i < c.rows; i += height) {
            const Index high = std::min(height, c.rows - i);
            Index j = 0;
            const auto blocks = [&]<int Count>() HWY_ATTR {
                for (; j + Count <= c.columns; j += Count) {
                    add_vectors<Count>(c.block(i, j, high, Count), scale, a.block(i, k, high, deep),
                                       b.block(k, j, deep, Count));
                }
            };
            blocks.template operator()<6>();
            blocks.template operator()<4>();
            blocks.template operator()<2>();
            blocks.template operator()<1>();
        }
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(add_thin_product_for);

void add_thin_product(Strided c, double scale, Strided a, Strided b) {
    HWY_DYNAMIC_DISPATCH(add_thin_product_for)(c, scale, a, b);
}

} // namespace mercer::detail::simd
#endif
