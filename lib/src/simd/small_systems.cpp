#include "simd/config.hpp"

#include <mercer/detail/simd/small_systems.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/small_systems.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// The vectors that one entry of all the systems fills.
constexpr int entry_vectors = system_lanes / lanes<double>;

HWY_INLINE Vector<double> load_entry(const double* entries, Index i, int v) {
    return hn::LoadU(Tag<double>(), entries + i * system_lanes + v * lanes<double>);
}
HWY_INLINE void store_entry(Vector<double> value, double* entries, Index i, int v) {
    hn::StoreU(value, Tag<double>(), entries + i * system_lanes + v * lanes<double>);
}

/// Sets each entry of the matrix to `value(its row, i, j, v)`.
template <typename Value> HWY_INLINE void set_pairs(double* matrix, Index size, Value value) {
    for (Index i = 0; i < size; ++i) {
        double* const row = matrix + packed_place(i, 0);
        for (Index j = 0; j <= i; ++j) {
            repeat<entry_vectors>(
                [&](int v) MERCER_INLINE_LAMBDA { store_entry(value(row, i, j, v), row, j, v); });
        }
    }
}

void pair_differences_for(const double* x, Index size, double* matrix) {
    set_pairs(matrix, size, [x](const double*, Index i, Index j, int v) MERCER_INLINE_LAMBDA {
        return hn::Sub(load_entry(x, i, v), load_entry(x, j, v));
    });
}

void add_squared_differences_for(const double* x, Index size, double* matrix) {
    set_pairs(matrix, size, [x](const double* row, Index i, Index j, int v) MERCER_INLINE_LAMBDA {
        const auto difference = hn::Sub(load_entry(x, i, v), load_entry(x, j, v));
        return hn::MulAdd(difference, difference, load_entry(row, j, v));
    });
}

void symmetric_products_for(const double* a, const double* b, Index size, double* matrix) {
    set_pairs(matrix, size, [a, b](const double*, Index i, Index j, int v) MERCER_INLINE_LAMBDA {
        const auto first = hn::Mul(load_entry(a, i, v), load_entry(b, j, v));
        return i == j ? first : hn::MulAdd(load_entry(a, j, v), load_entry(b, i, v), first);
    });
}

void add_opposite_sums_for(const double* g, const double* x, Index size, double* sums) {
    for (Index i = 1; i < size; ++i) {
        const double* const row = g + packed_place(i, 0);
        Vector<double> own[entry_vectors];
        repeat<entry_vectors>([&](int v) MERCER_INLINE_LAMBDA { own[v] = load_entry(sums, i, v); });
        for (Index j = 0; j < i; ++j) {
            repeat<entry_vectors>([&](int v) MERCER_INLINE_LAMBDA {
                auto term = load_entry(row, j, v);
                if (x != nullptr) {
                    term = hn::Mul(hn::Add(term, term),
                                   hn::Sub(load_entry(x, i, v), load_entry(x, j, v)));
                }
                own[v] = hn::Add(own[v], term);
                store_entry(hn::Sub(load_entry(sums, j, v), term), sums, j, v);
            });
        }
        repeat<entry_vectors>([&](int v) MERCER_INLINE_LAMBDA { store_entry(own[v], sums, i, v); });
    }
}

/// From entry j of each of `rows`, takes the product of its earlier entries with row j's, and hands
/// the rest to `finish` for its new value.
template <int Rows, typename Finish>
HWY_INLINE void eliminate(const double* pivot_row, Index j, double* const* rows, Finish finish) {
    Vector<double> rest[Rows][entry_vectors];
    for_block<Rows, entry_vectors>(
        [&](int r, int v) MERCER_INLINE_LAMBDA { rest[r][v] = load_entry(rows[r], j, v); });
    for (Index at = 0; at < j * system_lanes; at += system_lanes) {
        for_block<Rows, entry_vectors>([&](int r, int v) MERCER_INLINE_LAMBDA {
            rest[r][v] = hn::NegMulAdd(load_entry(rows[r] + at, 0, v),
                                       load_entry(pivot_row + at, 0, v), rest[r][v]);
        });
    }
    for_block<Rows, entry_vectors>([&](int r, int v) MERCER_INLINE_LAMBDA {
        store_entry(finish(rest[r][v], v), rows[r], j, v);
    });
}

template <int Rows> HWY_INLINE void eliminate(const double* factor, Index j, double* const* rows) {
    const double* const pivot_row = factor + packed_place(j, 0);
    eliminate<Rows>(pivot_row, j, rows, [&](Vector<double> rest, int v) MERCER_INLINE_LAMBDA {
        return hn::Mul(rest, load_entry(pivot_row, j, v));
    });
}

void factor_systems_for(double* matrix, Index size) {
    const auto row = [matrix](Index i) { return matrix + packed_place(i, 0); };
    for (Index j = 0; j < size; ++j) {
        double* const pivot_row = row(j);
        eliminate<1>(pivot_row, j, &pivot_row, [](Vector<double> rest, int) MERCER_INLINE_LAMBDA {
            return hn::Div(hn::Set(Tag<double>(), 1), hn::Sqrt(rest));
        });
        const Index first_of_fours = j + 1 + (size - j - 1) % 4;
        for (Index i = first_of_fours; i < size; i += 4) {
            double* const rows[] = {row(i), row(i + 1), row(i + 2), row(i + 3)};
            eliminate<4>(matrix, j, rows);
        }
        for (Index i = j + 1; i < first_of_fours; ++i) {
            double* const last = row(i);
            eliminate<1>(matrix, j, &last);
        }
    }
}

void forward_substitute_systems_for(const double* factor, Index size, double* b) {
    for (Index j = 0; j < size; ++j) {
        eliminate<1>(factor, j, &b);
    }
}

void back_substitute_systems_for(const double* factor, Index size, double* b) {
    for (Index i = size - 1; i >= 0; --i) {
        const double* const row = factor + packed_place(i, 0);
        repeat<entry_vectors>([&](int v) MERCER_INLINE_LAMBDA {
            const auto solved = hn::Mul(load_entry(b, i, v), load_entry(row, i, v));
            store_entry(solved, b, i, v);
            for (Index j = 0; j < i; ++j) {
                store_entry(hn::NegMulAdd(solved, load_entry(row, j, v), load_entry(b, j, v)), b, j,
                            v);
            }
        });
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(pair_differences_for);
HWY_EXPORT(add_squared_differences_for);
HWY_EXPORT(symmetric_products_for);
HWY_EXPORT(add_opposite_sums_for);
HWY_EXPORT(factor_systems_for);
HWY_EXPORT(forward_substitute_systems_for);
HWY_EXPORT(back_substitute_systems_for);

void pair_differences(const double* x, Index size, double* matrix) {
    HWY_DYNAMIC_DISPATCH(pair_differences_for)(x, size, matrix);
}
void add_squared_differences(const double* x, Index size, double* matrix) {
    HWY_DYNAMIC_DISPATCH(add_squared_differences_for)(x, size, matrix);
}
void symmetric_products(const double* a, const double* b, Index size, double* matrix) {
    HWY_DYNAMIC_DISPATCH(symmetric_products_for)(a, b, size, matrix);
}
void add_opposite_sums(const double* g, const double* x, Index size, double* sums) {
    HWY_DYNAMIC_DISPATCH(add_opposite_sums_for)(g, x, size, sums);
}
void factor_systems(double* matrix, Index size) {
    HWY_DYNAMIC_DISPATCH(factor_systems_for)(matrix, size);
}
void forward_substitute_systems(const double* factor, Index size, double* b) {
    HWY_DYNAMIC_DISPATCH(forward_substitute_systems_for)(factor, size, b);
}
void back_substitute_systems(const double* factor, Index size, double* b) {
    HWY_DYNAMIC_DISPATCH(back_substitute_systems_for)(factor, size, b);
}

} // namespace mercer::detail::simd
#endif
