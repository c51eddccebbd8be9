#include "simd/config.hpp"

#include <mercer/detail/simd/simd.hpp>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/elementwise-inl.hpp"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// Works on several vectors at once, because Horner's rule is one long dependency chain.
template <int Group, typename T> HWY_INLINE void exp_group(T* values, Vector<T> to_base_2) {
    const Tag<T> d;
    constexpr auto series = exp2_series<T>();
    // Not an array of SplitPower: GCC would make its constructor without NEON's target options.
    Vector<T> fractions[Group];
    Vector<T> wholes[Group];
    Vector<T> sum[Group];
    for (int g = 0; g < Group; ++g) {
        const auto power =
            SplitPower<T>::of(hn::Mul(hn::LoadU(d, values + g * lanes<T>), to_base_2));
        fractions[g] = power.fraction;
        wholes[g] = power.whole;
        sum[g] = hn::Set(d, static_cast<T>(series[0]));
    }
    HWY_UNROLL(12)
    for (std::size_t k = 1; k <= series.size(); ++k) {
        const auto term = hn::Set(d, k < series.size() ? static_cast<T>(series[k]) : T(1));
        for (int g = 0; g < Group; ++g) {
            sum[g] = hn::MulAdd(sum[g], fractions[g], term);
        }
    }
    for (int g = 0; g < Group; ++g) {
        hn::StoreU(SplitPower<T>{fractions[g], wholes[g]}.scale(sum[g]), d, values + g * lanes<T>);
    }
}

template <typename T> void exp_in_place(T* values, Index size, double scale) {
    constexpr int wide = block_rows > 6 ? 6 : 4;
    constexpr int narrow = std::min<Index>(2, padding / lanes<T>);
    const auto to_base_2 = hn::Set(Tag<T>(), static_cast<T>(scale * std::numbers::log2e));
    Index i = 0;
    for (; i + wide * lanes<T> <= size; i += wide * lanes<T>) {
        exp_group<wide>(values + i, to_base_2);
    }
    for (; i < size; i += narrow * lanes<T>) {
        exp_group<narrow>(values + i, to_base_2);
    }
}

void exp_for(Values v, double scale) {
    v.visit([&](auto* values) HWY_ATTR { exp_in_place(values, v.size, scale); });
}

void affine_for(Values v, double scale, double shift) {
    transform(v, v, [=](auto d, auto x, auto) HWY_ATTR {
        return hn::MulAdd(x, constant(d, scale), constant(d, shift));
    });
}

void power_for(Values v, Index degree) {
    if (degree == 2) {
        transform(v, v, [](auto, auto x, auto) HWY_ATTR { return hn::Mul(x, x); });
    } else if (degree == 3) {
        transform(v, v, [](auto, auto x, auto) HWY_ATTR { return hn::Mul(x, hn::Mul(x, x)); });
    } else {
        transform(v, v, [=](auto d, auto x, auto) HWY_ATTR {
            auto result = constant(d, 1);
            for (Index rest = degree; rest > 0; rest /= 2, x = hn::Mul(x, x)) {
                result = rest % 2 == 1 ? hn::Mul(result, x) : result;
            }
            return result;
        });
    }
}

void tanh_for(Values v) {
    transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
        return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(d, x));
    });
}

void cas_for(Values v) { // √2·cos(v − π/4), with whole turns taken off first
    transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
        const auto turns = hn::MulSub(x, constant(d, std::numbers::inv_pi / 2), constant(d, 0.125));
        const auto angle =
            hn::Mul(hn::Sub(turns, hn::Round(turns)), constant(d, 2 * std::numbers::pi));
        return hn::Mul(hn::Cos(d, angle), constant(d, std::numbers::sqrt2));
    });
}

#if HWY_TARGET == HWY_AVX3
// In double, the instructions for quotients and roots take several times as long as Newton's steps
// from an estimate of 14 bits.
HWY_INLINE Vector<double> quotient(Vector<double> x, Vector<double> y) {
    const Tag<double> d;
    Vector<double> inverse{_mm512_rcp14_pd(y.raw)};
    inverse = hn::MulAdd(hn::NegMulAdd(y, inverse, hn::Set(d, 1)), inverse, inverse);
    auto result = hn::Mul(x, inverse);
    for (int step = 0; step < 2; ++step) {
        result = hn::MulAdd(hn::NegMulAdd(y, result, x), inverse, result);
    }
    return HWY_LIKELY(hn::AllTrue(d, hn::IsFinite(result))) ? result : hn::Div(x, y);
}
HWY_INLINE Vector<double> square_root(Vector<double> x) {
    const Tag<double> d;
    const auto half = hn::Set(d, 0.5);
    const Vector<double> inverse{_mm512_rsqrt14_pd(x.raw)};
    auto root = hn::Mul(x, inverse);
    auto half_inverse = hn::Mul(half, inverse);
    const auto shortfall = hn::NegMulAdd(root, half_inverse, half);
    root = hn::MulAdd(root, shortfall, root);
    half_inverse = hn::MulAdd(half_inverse, shortfall, half_inverse);
    for (int step = 0; step < 2; ++step) {
        root = hn::MulAdd(hn::NegMulAdd(root, root, x), half_inverse, root);
    }
    constexpr int zero_or_infinite = 0x0E;
    return {_mm512_mask_mov_pd(root.raw, _mm512_fpclass_pd_mask(x.raw, zero_or_infinite), x.raw)};
}
#endif

template <typename V> HWY_INLINE V quotient(V x, V y) { return hn::Div(x, y); }
template <typename V> HWY_INLINE V square_root(V x) { return hn::Sqrt(x); }

void sqrt_for(Values v) {
    transform(v, v, [](auto, auto x, auto) HWY_ATTR { return square_root(x); });
}

void log1p_for(Values v) {
    transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
        const auto is_inside = hn::And(hn::Gt(x, constant(d, -1)), hn::IsFinite(x));
        return hn::IfThenElse(is_inside, hn::Log1p(d, x),
                              hn::Mul(x, hn::IfThenElse(hn::Ge(x, constant(d, -1)),
                                                        constant(d, INFINITY), constant(d, NAN))));
    });
}

void reciprocal_for(Values v) {
    transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
        return hn::IfThenZeroElse(hn::Eq(x, hn::Zero(d)), hn::Div(constant(d, 1), x));
    });
}

void add_for(Values v, Values other) {
    transform(v, other, [](auto, auto x, auto y) HWY_ATTR { return hn::Add(x, y); });
}

void divide_for(Values v, Values other) {
    transform(v, other, [](auto, auto x, auto y) HWY_ATTR { return quotient(x, y); });
}

void multiply_for(Values v, Values other) {
    transform(v, other, [](auto, auto x, auto y) HWY_ATTR { return hn::Mul(x, y); });
}

void share_for(Values v, Values other) {
    transform(v, other, [](auto d, auto x, auto y) HWY_ATTR {
        const auto sum = hn::Add(x, y);
        return hn::IfThenElse(hn::Eq(sum, hn::Zero(d)), constant(d, 1), hn::Div(x, sum));
    });
}

void broadcast_for(Values values, bool along, Index stride, Values out) {
    values.visit([&]<typename T>(const T* given) HWY_ATTR {
        const Tag<T> d;
        for (Index r = 0; r * stride < out.size; ++r) {
            T* const line = out.as<T>() + r * stride;
            const auto own = hn::Set(d, along ? T(0) : given[r]);
            for (Index c = 0; c < stride; c += lanes<T>) {
                hn::StoreU(along ? hn::LoadU(d, given + c) : own, d, line + c);
            }
        }
    });
}

bool rescale_for(std::span<const double> x, const double* centres, const double* scales,
                 double* out) {
    bool are_finite = true;
    for_vectors<double>(std::ssize(x), [&](auto d, Index j) MERCER_INLINE_LAMBDA {
        const auto image = hn::Div(hn::Sub(hn::LoadU(d, &x[j]), hn::LoadU(d, centres + j)),
                                   hn::LoadU(d, scales + j));
        hn::StoreU(image, d, out + j);
        are_finite &= hn::AllTrue(d, hn::IsFinite(image));
    });
    return are_finite;
}

double subtract_for(std::span<const double> x, const double* origin, double* out) {
    for_vectors<double>(std::ssize(x), [&](auto d, Index j) MERCER_INLINE_LAMBDA {
        hn::StoreU(hn::Sub(hn::LoadU(d, &x[j]), hn::LoadU(d, origin + j)), d, out + j);
    });
    return simd::dot({out, x.size()}, {out, x.size()});
}

void decode_for(const std::uint16_t* levels, double scale, double shift, Values floats) {
    const Tag<float> d;
    for (Index i = 0; i < floats.size; i += lanes<float>) {
        const auto whole = hn::PromoteTo(
            Tag<std::int32_t>(), hn::LoadU(hn::Rebind<std::uint16_t, Tag<float>>(), levels + i));
        hn::StoreU(hn::MulAdd(hn::ConvertTo(d, whole), constant(d, scale), constant(d, shift)), d,
                   floats.as<float>() + i);
    }
}

bool all_finite_for(Values v) {
    return v.visit([&]<typename T>(const T* values) HWY_ATTR {
        const Tag<T> d;
        auto finite = hn::Eq(hn::Zero(d), hn::Zero(d));
        for (Index i = 0; i < v.size; i += lanes<T>) {
            finite = hn::And(finite, hn::IsFinite(hn::LoadU(d, values + i)));
        }
        return hn::AllTrue(d, finite);
    });
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(exp_for);
HWY_EXPORT(affine_for);
HWY_EXPORT(power_for);
HWY_EXPORT(tanh_for);
HWY_EXPORT(cas_for);
HWY_EXPORT(sqrt_for);
HWY_EXPORT(log1p_for);
HWY_EXPORT(reciprocal_for);
HWY_EXPORT(add_for);
HWY_EXPORT(multiply_for);
HWY_EXPORT(divide_for);
HWY_EXPORT(share_for);
HWY_EXPORT(all_finite_for);
HWY_EXPORT(broadcast_for);
HWY_EXPORT(rescale_for);
HWY_EXPORT(subtract_for);
HWY_EXPORT(decode_for);

void exp(Values v, double scale) { HWY_DYNAMIC_DISPATCH(exp_for)(v, scale); }
void affine(Values v, double scale, double shift) {
    HWY_DYNAMIC_DISPATCH(affine_for)(v, scale, shift);
}
void power(Values v, Index degree) { HWY_DYNAMIC_DISPATCH(power_for)(v, degree); }
void tanh(Values v) { HWY_DYNAMIC_DISPATCH(tanh_for)(v); }
void cas(Values v) { HWY_DYNAMIC_DISPATCH(cas_for)(v); }
void sqrt(Values v) { HWY_DYNAMIC_DISPATCH(sqrt_for)(v); }
void log1p(Values v) { HWY_DYNAMIC_DISPATCH(log1p_for)(v); }
void reciprocal(Values v) { HWY_DYNAMIC_DISPATCH(reciprocal_for)(v); }
void add(Values v, Values other) { HWY_DYNAMIC_DISPATCH(add_for)(v, other); }
void multiply(Values v, Values other) { HWY_DYNAMIC_DISPATCH(multiply_for)(v, other); }
void divide(Values v, Values other) { HWY_DYNAMIC_DISPATCH(divide_for)(v, other); }
void share(Values v, Values other) { HWY_DYNAMIC_DISPATCH(share_for)(v, other); }
bool all_finite(Values v) { return HWY_DYNAMIC_DISPATCH(all_finite_for)(v); }
void broadcast(Values values, bool along, Index stride, Values out) {
    HWY_DYNAMIC_DISPATCH(broadcast_for)(values, along, stride, out);
}
bool rescale(std::span<const double> x, const double* centres, const double* scales, double* out) {
    return HWY_DYNAMIC_DISPATCH(rescale_for)(x, centres, scales, out);
}
double subtract(std::span<const double> x, const double* origin, double* out) {
    return HWY_DYNAMIC_DISPATCH(subtract_for)(x, origin, out);
}
void decode(const std::uint16_t* levels, double scale, double shift, Values floats) {
    HWY_DYNAMIC_DISPATCH(decode_for)(levels, scale, shift, floats);
}

} // namespace mercer::detail::simd
#endif
