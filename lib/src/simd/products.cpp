#include "simd/config.hpp"

#include <mercer/detail/simd/simd.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/products.cpp"
#include <hwy/foreach_target.h>

#include "simd/blocks-inl.hpp"

#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// out[0 … lanes) += scale · v
template <typename D> HWY_INLINE void add_widened(D d, hn::Vec<D> v, double scale, double* out) {
    if constexpr (hn::MaxLanes(D()) * sizeof(double) > sizeof(Vector<double>)) {
#if HWY_TARGET != HWY_SCALAR
        const hn::Half<D> half;
        add_widened(half, hn::LowerHalf(half, v), scale, out);
        add_widened(half, hn::UpperHalf(half, v), scale, out + hn::Lanes(half));
#endif
    } else if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
        const hn::Rebind<double, D> wide;
        add_widened(wide, hn::PromoteTo(wide, v), scale, out);
    } else {
        hn::StoreU(hn::MulAdd(v, hn::Set(d, scale), hn::LoadU(d, out)), d, out);
    }
}

/// Streams along a few rows at once, which suits a tile and a cache in main memory alike.
template <int Rows, typename T>
HWY_INLINE void add_rows(const T* matrix, Index stride, const std::int32_t* rows,
                         const double* coefficients, std::span<double> out) {
    // Coefficients of any size are brought within float's range.
    double scale = 1;
    if constexpr (sizeof(T) == 4) {
        scale = std::numeric_limits<double>::min() * 0x1p24;
        for (int r = 0; r < Rows; ++r) {
            scale = std::max(scale, std::abs(coefficients[r]));
        }
        scale *= 0x1p-16; // so that the products of tiny entries are not subnormal, which is slow
    }
    const T* row[Rows];
    T factor[Rows];
    for (int r = 0; r < Rows; ++r) {
        row[r] = matrix + rows[r] * stride;
        factor[r] = static_cast<T>(coefficients[r] * (1 / scale));
    }
    // The last columns go one lane at a time, so that a result does not depend on its position.
    Index c = 0;
    const auto add_columns = [&](auto d) HWY_ATTR {
        constexpr auto width = static_cast<Index>(hn::MaxLanes(decltype(d)()));
        hn::Vec<decltype(d)> factors[Rows];
        for (int r = 0; r < Rows; ++r) {
            factors[r] = hn::Set(d, factor[r]);
        }
        for (; c + width <= std::ssize(out); c += width) {
            auto sum = hn::Mul(factors[0], hn::LoadU(d, row[0] + c));
            for (int r = 1; r < Rows; ++r) {
                sum = hn::MulAdd(factors[r], hn::LoadU(d, row[r] + c), sum);
            }
            add_widened(d, sum, scale, out.data() + c);
        }
    };
    add_columns(Tag<T>());
    add_columns(hn::CappedTag<T, 1>());
}

void accumulate_for(Values matrix, Index stride, std::span<const std::int32_t> rows,
                    std::span<const double> coefficients, std::span<double> out) {
    matrix.visit([&](const auto* values) HWY_ATTR {
        std::size_t r = 0;
        for (; r + 8 <= rows.size(); r += 8) {
            add_rows<8>(values, stride, &rows[r], &coefficients[r], out);
        }
        for (; r + 3 <= rows.size(); r += 3) {
            add_rows<3>(values, stride, &rows[r], &coefficients[r], out);
        }
        for (; r < rows.size(); ++r) {
            add_rows<1>(values, stride, &rows[r], &coefficients[r], out);
        }
    });
}

template <int Rows, int Width, typename D>
HWY_INLINE void multiply_block(D d, const Product& p, Index row, Index column) {
    using T = hn::TFromD<D>;
    constexpr auto width = static_cast<Index>(hn::MaxLanes(D()));
    const T* b[Width];
    hn::Vec<D> sums[Rows][Width];
    repeat<Width>([&](int v) MERCER_INLINE_LAMBDA {
        b[v] = static_cast<const T*>(p.b) + column + v * width;
    });
    for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA { sums[r][v] = hn::Zero(d); });
    sweep(static_cast<const T*>(p.a) + row * p.a_stride, p.a_stride, b, p.b_stride, p.depth, sums,
          MultiplyAdd());
    for_block<Rows, Width>([&](int r, int v) MERCER_INLINE_LAMBDA {
        add_widened(d, sums[r][v], 1, p.c + (row + r) * p.c_stride + column + v * width);
    });
}

/// A single row of a meets several vectors of b at once, so that there are sums to hide latency.
template <typename T> HWY_INLINE Index multiply_one_row(const Product& p) {
    Index column = 0;
    for (; column + 6 * lanes<T> <= p.columns; column += 6 * lanes<T>) {
        multiply_block<1, 6>(Tag<T>(), p, 0, column);
    }
    return column;
}

template <int Width, typename D>
HWY_INLINE Index multiply_columns(D d, const Product& p, Index column) {
    constexpr auto step = static_cast<Index>(Width * hn::MaxLanes(D()));
    for (; column + step <= p.columns; column += step) {
        Index row = 0;
        const auto blocks = [&]<int Rows>() HWY_ATTR {
            for (; row + Rows <= p.rows; row += Rows) {
                multiply_block<Rows, Width>(d, p, row, column);
            }
        };
        if constexpr (block_rows > 6) {
            blocks.template operator()<block_rows>();
        }
        blocks.template operator()<6>();
        blocks.template operator()<4>();
        blocks.template operator()<2>();
        blocks.template operator()<1>();
    }
    return column;
}

template <typename T> void multiply_add_as(const Product& product) {
    const Product p = product; // a copy that the stores cannot alias
    Index column = p.rows == 1 ? multiply_one_row<T>(p) : 0;
    column = multiply_columns<2>(Tag<T>(), p, column);
    column = multiply_columns<1>(Tag<T>(), p, column);
    if constexpr (lanes<T> > product_padding) {
        multiply_columns<1>(hn::CappedTag<T, product_padding>(), p, column);
    }
}

void multiply_add_for(const Product& product) {
    if (product.precision == Precision::f32) {
        multiply_add_as<float>(product);
    } else {
        multiply_add_as<double>(product);
    }
}

template <int Rows>
HWY_INLINE void add_signed_rows(const Product& p, const double* x, Index row, Index column) {
    const Tag<double> d;
    const double* const a = static_cast<const double*>(p.a) + row * p.a_stride;
    const double* const b = static_cast<const double*>(p.b) + column;
    Vector<double> own[Rows];
    Vector<double> sums[Rows];
    for (int r = 0; r < Rows; ++r) {
        own[r] = hn::LoadU(d, x + (row + r) * p.c_stride + column);
        sums[r] = hn::LoadU(d, p.c + (row + r) * p.c_stride + column);
    }
    for (Index k = 0; k < p.depth; ++k) {
        const auto other = hn::LoadU(d, b + k * p.b_stride);
        repeat<Rows>([&](int r) MERCER_INLINE_LAMBDA {
            const auto amount = hn::Set(d, a[r * p.a_stride + k]);
            const auto difference = hn::Sub(own[r], other);
            const auto with_sign = hn::Xor(amount, hn::And(difference, hn::SignBit(d)));
            sums[r] = hn::Add(sums[r], hn::IfThenZeroElse(hn::Eq(own[r], other), with_sign));
        });
    }
    for (int r = 0; r < Rows; ++r) {
        hn::StoreU(sums[r], d, p.c + (row + r) * p.c_stride + column);
    }
}

void add_signed_sums_for(const Product& product, const double* x) {
    for (Index column = 0; column < product.columns; column += lanes<double>) {
        Index row = 0;
        for (; row + 4 <= product.rows; row += 4) {
            add_signed_rows<4>(product, x, row, column);
        }
        for (; row < product.rows; ++row) {
            add_signed_rows<1>(product, x, row, column);
        }
    }
}

template <int Rows, typename T>
HWY_INLINE void add_dots(const T* matrix, Index stride, Values vector, double* out,
                         Index out_stride) {
    const Tag<T> d;
    Vector<T> sums[Rows];
    for (auto& sum : sums) {
        sum = hn::Zero(d);
    }
    for (Index c = 0; c < vector.size; c += lanes<T>) {
        const auto factor = hn::LoadU(d, vector.as<T>() + c);
        for (int r = 0; r < Rows; ++r) {
            sums[r] = hn::MulAdd(factor, hn::LoadU(d, matrix + r * stride + c), sums[r]);
        }
    }
    for (int r = 0; r < Rows; ++r) {
        out[r * out_stride] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
    }
}

void add_row_dots_for(Values matrix, Index stride, Index rows, Values vector, double* out,
                      Index out_stride) {
    matrix.visit([&](const auto* values) HWY_ATTR {
        Index r = 0;
        for (; r + 8 <= rows; r += 8) {
            add_dots<8>(values + r * stride, stride, vector, out + r * out_stride, out_stride);
        }
        for (; r < rows; ++r) {
            add_dots<1>(values + r * stride, stride, vector, out + r * out_stride, out_stride);
        }
    });
}

double dot_for(std::span<const double> a, std::span<const double> b) {
    const Tag<double> d;
    Vector<double> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    Index i = 0;
    while (i + 4 * lanes<double> <= std::ssize(a)) {
        for (auto& sum : sums) {
            sum = hn::MulAdd(hn::LoadU(d, &a[i]), hn::LoadU(d, &b[i]), sum);
            i += lanes<double>;
        }
    }
    double total = hn::GetLane(
        hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
    for (; i < std::ssize(a); ++i) {
        total += a[i] * b[i];
    }
    return total;
}

template <typename T> double peak(Index steps) {
    const Tag<T> d;
    constexpr int chains = 12;
    volatile T opaque = T(0.5); // keeps the compiler from folding or dropping the chains
    const auto factor = hn::Set(d, opaque);
    Vector<T> sums[chains];
    for (auto& sum : sums) {
        sum = hn::Set(d, opaque);
    }
    for (Index step = 0; step < steps; ++step) {
        for (auto& sum : sums) {
            sum = hn::MulAdd(factor, factor, sum);
        }
    }
    for (auto& sum : sums) {
        opaque = hn::GetLane(sum);
    }
    return 2.0 * chains * lanes<T> * static_cast<double>(steps);
}

double peak_probe_for(Precision precision, Index steps) {
    return precision == Precision::f32 ? peak<float>(steps) : peak<double>(steps);
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(add_row_dots_for);
HWY_EXPORT(accumulate_for);
HWY_EXPORT(multiply_add_for);
HWY_EXPORT(add_signed_sums_for);
HWY_EXPORT(dot_for);
HWY_EXPORT(peak_probe_for);

void add_row_dots(Values matrix, Index stride, Index rows, Values vector, double* out,
                  Index out_stride) {
    HWY_DYNAMIC_DISPATCH(add_row_dots_for)(matrix, stride, rows, vector, out, out_stride);
}
void accumulate(Values matrix, Index stride, std::span<const std::int32_t> rows,
                std::span<const double> coefficients, std::span<double> out) {
    HWY_DYNAMIC_DISPATCH(accumulate_for)(matrix, stride, rows, coefficients, out);
}
void multiply_add(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply_add_for)(product); }
void add_signed_sums(const Product& product, const double* x) {
    HWY_DYNAMIC_DISPATCH(add_signed_sums_for)(product, x);
}
double dot(std::span<const double> a, std::span<const double> b) {
    return HWY_DYNAMIC_DISPATCH(dot_for)(a, b);
}
double peak_probe(Precision precision, Index steps) {
    return HWY_DYNAMIC_DISPATCH(peak_probe_for)(precision, steps);
}

} // namespace mercer::detail::simd
#endif
