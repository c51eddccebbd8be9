// Goto's scheme: a block of the left operand is packed into panels that stay in the second cache,
// and each panel meets a few columns of the right one in registers.

#include "simd/config.hpp"

#include <mercer/detail/indices.hpp>
#include <mercer/detail/simd/matrices.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/matrices.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

constexpr int panel_vectors = 3;
constexpr Index panel_height = panel_vectors * lanes<double>;
constexpr int block_width = block_rows > 6 ? 8 : 4;
constexpr Index deepest_block = 256;
constexpr Index tallest_block = 264;

using Sums = Vector<double>[block_width][panel_vectors];

/// Writes the columns of `a`, `panel_height` apart, with zeros below its last row.
HWY_INLINE void pack_panel(Strided a, double* panel) {
    const Tag<double> d;
    if (a.rows == panel_height && a.down == 1) {
        for (Index k = 0; k < a.columns; ++k) {
            repeat<panel_vectors>([&](int v) MERCER_INLINE_LAMBDA {
                hn::Store(hn::LoadU(d, &a.at(v * lanes<double>, k)), d,
                          panel + k * panel_height + v * lanes<double>);
            });
        }
        return;
    }
    if (a.rows < panel_height) {
        std::fill_n(panel, panel_height * a.columns, 0.0);
    }
    Index i = 0;
    for (; i + 4 <= a.rows; i += 4) {
        for (Index k = 0; k < a.columns; ++k) {
            const std::array four = {a.at(i, k), a.at(i + 1, k), a.at(i + 2, k), a.at(i + 3, k)};
            std::ranges::copy(four, panel + k * panel_height + i);
        }
    }
    for (; i < a.rows; ++i) {
        for (Index k = 0; k < a.columns; ++k) {
            panel[k * panel_height + i] = a.at(i, k);
        }
    }
}

/// sums = panel·b. If b has under `block_width` columns, its last one is repeated.
HWY_INLINE void multiply_panel(const double* panel, Strided b, Sums& sums) {
    const Tag<double> d;
    const double* columns[block_width];
    repeat<block_width>([&](int j) MERCER_INLINE_LAMBDA {
        columns[j] = &b.at(0, std::min<Index>(j, b.columns - 1));
    });
    for_block<block_width, panel_vectors>([&](int j, int v)
                                              MERCER_INLINE_LAMBDA { sums[j][v] = hn::Zero(d); });
    for (Index k = 0, end = b.rows * b.down; k < end; k += b.down, panel += panel_height) {
        Vector<double> left[panel_vectors];
        repeat<panel_vectors>(
            [&](int v) MERCER_INLINE_LAMBDA { left[v] = hn::Load(d, panel + v * lanes<double>); });
        for_block<block_width, panel_vectors>([&](int j, int v) MERCER_INLINE_LAMBDA {
            sums[j][v] = hn::MulAdd(hn::Set(d, columns[j][k]), left[v], sums[j][v]);
        });
    }
}

/// c += scale·panel·b, in the entries with i ≤ j + `reach`.
HWY_NOINLINE void add_block(Strided c, double scale, const double* panel, Strided b, Index reach) {
    const Tag<double> d;
    for (Index j = 0; j < c.columns; ++j) {
        for (Index i = 0; i < panel_height; i += 8) {
            __builtin_prefetch(&c.at(std::min(i, c.rows - 1), j), 1);
        }
    }
    Sums sums;
    multiply_panel(panel, b, sums);
    if (c.rows == panel_height && c.columns == block_width && reach >= panel_height - 1) {
        for_block<block_width, panel_vectors>([&](int j, int v) MERCER_INLINE_LAMBDA {
            double* const own = c.data + j * c.across + v * lanes<double>;
            hn::StoreU(hn::MulAdd(hn::Set(d, scale), sums[j][v], hn::LoadU(d, own)), d, own);
        });
        return;
    }
    HWY_ALIGN double whole[block_width][panel_height];
    for_block<block_width, panel_vectors>([&](int j, int v) MERCER_INLINE_LAMBDA {
        hn::Store(sums[j][v], d, &whole[j][v * lanes<double>]);
    });
    for (Index j = 0; j < c.columns; ++j) {
        for (Index i = 0; i < std::min(c.rows, j + reach + 1); ++i) {
            c.data[j * c.across + i] += scale * whole[j][i];
        }
    }
}

/// A few columns of a matrix that is stored by rows, copied so that they lie together.
HWY_INLINE Strided gathered(Strided b, double* room) {
    if (b.down == 1 || b.columns < block_width) {
        return b;
    }
    for (Index k = 0; k < b.rows; ++k) {
        std::copy_n(&b.at(k, 0), block_width, room + k * block_width);
    }
    return {room, b.rows, block_width, block_width, 1};
}

/// Equal parts of at most `most`, in whole units.
inline Index even_step(Index size, Index most, Index unit) {
    return round_up(divide_up(size, divide_up(size, most)), unit);
}

void add_matrix_product_for(Strided c, double scale, Strided a, Strided b, bool is_upper) {
    const Index height = even_step(c.rows, tallest_block, panel_height);
    const Index depth = even_step(b.rows, deepest_block, 1);
    const Buffer packed(height * depth, Precision::f64);
    auto* const panels = packed.values().as<double>();
    HWY_ALIGN double room[deepest_block * block_width];
    for (Index k = 0; k < b.rows; k += depth) {
        const Index deep = std::min(depth, b.rows - k);
        for (Index top = 0; top < c.rows; top += height) {
            const Index end = std::min(c.rows, top + height);
            for (Index i = top; i < end; i += panel_height) {
                pack_panel(a.block(i, k, std::min(panel_height, end - i), deep),
                           panels + (i - top) * deep);
            }
            for (Index j = is_upper ? top : 0; j < c.columns; j += block_width) {
                const Index wide = std::min<Index>(block_width, c.columns - j);
                const Strided right = gathered(b.block(k, j, deep, wide), room);
                for (Index i = top; i < (is_upper ? std::min(end, j + wide) : end);
                     i += panel_height) {
                    add_block(c.block(i, j, std::min(panel_height, end - i), wide), scale,
                              panels + (i - top) * deep, right, is_upper ? j - i : panel_height);
                }
            }
        }
    }
}

/// Solves for the columns of a panel from `first`, given those before. `t` is upper triangular, and
/// holds the reciprocals of its diagonal.
HWY_NOINLINE void solve_block(double* panel, Strided t, Index first) {
    const Tag<double> d;
    Sums sums;
    multiply_panel(panel, t.block(0, first, first, block_width), sums);
    repeat<block_width>([&](int j) MERCER_INLINE_LAMBDA {
        repeat<panel_vectors>([&](int v) MERCER_INLINE_LAMBDA {
            double* const own = panel + (first + j) * panel_height + v * lanes<double>;
            const auto x = hn::Mul(hn::Sub(hn::Load(d, own), sums[j][v]),
                                   hn::Set(d, t.at(first + j, first + j)));
            hn::Store(x, d, own);
            repeat<block_width>([&](int later) MERCER_INLINE_LAMBDA {
                if (later > j) {
                    sums[later][v] =
                        hn::MulAdd(x, hn::Set(d, t.at(first + j, first + later)), sums[later][v]);
                }
            });
        });
    });
}

/// b = b·t⁻¹ for a small upper triangle. The steps of both may be negative.
void divide_by_small_triangle_for(Strided b, Strided t) {
    const Index size = round_up(t.rows, block_width);
    const Buffer room((size + panel_height) * size, Precision::f64);
    auto* const panel = room.values().as<double>();
    room.values().zero();
    const Strided own{panel + panel_height * size, size, size, 1, size};
    for (Index j = 0; j < t.rows; ++j) {
        for (Index i = 0; i < j; ++i) {
            own.at(i, j) = t.at(i, j);
        }
        own.at(j, j) = 1 / t.at(j, j);
    }
    for (Index top = 0; top < b.rows; top += panel_height) {
        const Strided rows = b.block(top, 0, std::min(panel_height, b.rows - top), b.columns);
        pack_panel(rows, panel);
        for (Index first = 0; first < size; first += block_width) {
            solve_block(panel, own, first);
        }
        for (Index j = 0; j < rows.columns && rows.down == 1; ++j) {
            std::copy_n(panel + j * panel_height, rows.rows, &rows.at(0, j));
        }
        for (Index i = 0; i < rows.rows && rows.down != 1; ++i) {
            for (Index j = 0; j < rows.columns; ++j) {
                rows.at(i, j) = panel[j * panel_height + i];
            }
        }
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(add_matrix_product_for);
HWY_EXPORT(divide_by_small_triangle_for);

void add_matrix_product(Strided c, double scale, Strided a, Strided b, bool is_upper) {
    if (c.rows == 0 || c.columns == 0 || b.rows == 0) {
        return;
    }
    const bool is_by_rows = c.down != 1;
    HWY_DYNAMIC_DISPATCH(add_matrix_product_for)
    (is_by_rows ? c.t() : c, scale, is_by_rows ? b.t() : a, is_by_rows ? a.t() : b, is_upper);
}

void divide_by_triangle(Strided b, Strided t, bool is_upper) {
    const Index n = t.rows;
    if (n > 128) {
        const Index half = round_up(n / 2, 24);
        const auto [first, size] = is_upper ? std::pair(Index{0}, half) : std::pair(half, n - half);
        const Index second = half - first;
        const Strided known = b.block(0, first, b.rows, size);
        const Strided rest = b.block(0, second, b.rows, n - size);
        divide_by_triangle(known, t.block(first, first, size, size), is_upper);
        add_matrix_product(rest, -1, known, t.block(first, second, size, n - size));
        divide_by_triangle(rest, t.block(second, second, n - size, n - size), is_upper);
        return;
    }
    if (!is_upper) { // a lower triangle is an upper one, read from its other end
        b = {&b.at(0, n - 1), b.rows, n, b.down, -b.across};
        t = {&t.at(n - 1, n - 1), n, n, -t.down, -t.across};
    }
    HWY_DYNAMIC_DISPATCH(divide_by_small_triangle_for)(b, t);
}

} // namespace mercer::detail::simd
#endif
