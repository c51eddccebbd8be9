// What the elementwise functions share. Highway includes this once for each target.
#if defined(MERCER_SIMD_ELEMENTWISE) == defined(HWY_TARGET_TOGGLE)
#ifdef MERCER_SIMD_ELEMENTWISE
#undef MERCER_SIMD_ELEMENTWISE
#else
#define MERCER_SIMD_ELEMENTWISE
#endif

#include "simd/blocks-inl.hpp"

#include <array>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

/// (2^f − 1)/f on [−½, ½], interpolated at Chebyshev nodes to below an ulp; highest power first.
template <typename T> constexpr auto exp2_series() {
    if constexpr (sizeof(T) == 4) {
        return std::array{0.0001545316294512069, 0.0013390863364671234, 0.009618082557277852,
                          0.05550357114219078,   0.24022650760568126,   0.6931471880262288};
    } else {
        return std::array{4.4549605981865186e-10, 7.072585949269223e-09, 1.0178062445845774e-07,
                          1.321544258792169e-06,  1.525273382983612e-05, 0.0001540353044173605,
                          0.0013333558146416936,  0.009618129107606888,  0.0555041086648216,
                          0.24022650695910097,    0.6931471805599453};
    }
}

/// A number t as a whole part and a fraction in [−½, ½], so that 2^t = 2^fraction · 2^whole.
template <typename T> struct SplitPower {
    static constexpr T bias = std::numeric_limits<T>::max_exponent - 1;
    Vector<T> fraction;
    Vector<T> whole; ///< In the form that `scale` needs.

#if HWY_TARGET == HWY_AVX3
    // AVX-512 has an instruction for each half, which saves a third of the work.
    static HWY_INLINE SplitPower of(Vector<T> t) {
        constexpr int nearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
        Vector<T> part;
        if constexpr (sizeof(T) == 4) {
            part.raw = _mm512_reduce_ps(t.raw, nearest);
        } else {
            part.raw = _mm512_reduce_pd(t.raw, nearest);
        }
        return {part, hn::Sub(t, part)};
    }
    HWY_INLINE Vector<T> scale(Vector<T> v) const {
        const auto is_normal = hn::Not(hn::Le(whole, hn::Set(Tag<T>(), 1 - bias))); // or NaN
        if constexpr (sizeof(T) == 4) {
            return {_mm512_maskz_scalef_ps(is_normal.raw, v.raw, whole.raw)};
        } else {
            return {_mm512_maskz_scalef_pd(is_normal.raw, v.raw, whole.raw)};
        }
    }
#else
    static HWY_INLINE SplitPower of(Vector<T> t) {
        const Tag<T> d;
        const hn::RebindToUnsigned<Tag<T>> bits;
        constexpr int mantissa = std::numeric_limits<T>::digits - 1;
        // Adding this rounds to a whole number and leaves the biased exponent in the low bits.
        const auto shifter = hn::Set(d, T(1.5) * T(std::uint64_t{1} << mantissa) + bias);
        // To 0 and to ∞. On x86, Min and Max give their second operand if it is NaN.
        const auto clamped = hn::Min(hn::Set(d, bias + 1), hn::Max(hn::Set(d, -bias), t));
        constexpr bool keeps_nan = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4;
        t = keeps_nan ? clamped : hn::IfThenElse(hn::IsNaN(t), t, clamped);
        const auto shifted = hn::Add(t, shifter);
        return {hn::Sub(t, hn::Sub(shifted, shifter)),
                hn::BitCast(d, hn::ShiftLeft<mantissa>(hn::BitCast(bits, shifted)))};
    }
    HWY_INLINE Vector<T> scale(Vector<T> v) const { return hn::Mul(v, whole); }
#endif
};

/// v = function(tag, v, other).
template <typename T, typename Function>
HWY_INLINE void transform(T* v, const T* other, Index size, const Function& function) {
    const Tag<T> d;
    HWY_UNROLL(2)
    for (Index i = 0; i < size; i += lanes<T>) {
        hn::StoreU(function(d, hn::LoadU(d, v + i), hn::LoadU(d, other + i)), d, v + i);
    }
}

template <typename Function> HWY_INLINE void transform(Values v, Values other, Function function) {
    if (v.precision == Precision::f32) {
        transform(v.as<float>(), other.as<float>(), v.size, function);
    } else {
        transform(v.as<double>(), other.as<double>(), v.size, function);
    }
}

template <typename D> HWY_INLINE auto constant(D d, double value) {
    return hn::Set(d, static_cast<hn::TFromD<D>>(value));
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
