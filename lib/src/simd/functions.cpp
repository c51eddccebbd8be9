// The functions of users' formulas. Highway's own are right only inside their domains, so these add
// what C gives outside them.

#include "simd/config.hpp"

#include <mercer/detail/simd/simd.hpp>

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/functions.cpp"
#include <hwy/foreach_target.h>

#include "simd/elementwise-inl.hpp"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace mercer::detail::simd::HWY_NAMESPACE {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// log |x|
template <typename D, typename V> HWY_INLINE V log_of_size(D d, V x) {
    const V size = hn::Abs(x);
    return hn::IfThenElse(hn::Eq(size, hn::Zero(d)), constant(d, -infinite),
                          hn::IfThenElse(hn::IsFinite(size), hn::Log(d, size), size));
}

/// With whole turns taken off.
template <typename D, typename V> HWY_INLINE V reduced_angle(D d, V x) {
    const V turns = hn::Round(hn::Mul(x, constant(d, std::numbers::inv_pi / 2)));
    return hn::NegMulAdd(turns, constant(d, 2 * std::numbers::pi), x);
}

/// Three passes, since each has a long chain of dependent steps that a short loop overlaps best.
void real_power_for(Values bases, Values exponents) {
    const Scratch sizes(bases.size, bases.precision);
    bases.copy_to(sizes.values());
    transform(sizes.values(), exponents, [](auto d, auto x, auto exponent) HWY_ATTR {
        return hn::IfThenZeroElse(hn::Eq(exponent, hn::Zero(d)),
                                  hn::Mul(exponent, log_of_size(d, x)));
    });
    simd::exp(sizes.values(), 1);
    transform(bases, exponents, [](auto d, auto x, auto exponent) HWY_ATTR { // to its sign
        const auto half = hn::Mul(exponent, constant(d, 0.5));
        const auto if_negative =
            hn::IfThenElse(hn::Eq(hn::Round(half), half), constant(d, 1),
                           hn::IfThenElse(hn::Eq(hn::Round(exponent), exponent), constant(d, -1),
                                          constant(d, undefined)));
        return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), if_negative, constant(d, 1));
    });
    simd::multiply(bases, sizes.values());
}

void apply_for(Function function, Values v, Values other) {
    switch (function) {
    case Function::log:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
            return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), constant(d, undefined),
                                  log_of_size(d, x));
        });
    case Function::log_size:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
            return hn::IfThenZeroElse(hn::Eq(x, hn::Zero(d)), log_of_size(d, x));
        });
    case Function::abs:
        return transform(v, v, [](auto, auto x, auto) HWY_ATTR { return hn::Abs(x); });
    case Function::sign:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
            return hn::IfThenZeroElse(hn::Eq(x, hn::Zero(d)), hn::CopySign(constant(d, 1), x));
        });
    case Function::sin:
        return transform(
            v, v, [](auto d, auto x, auto) HWY_ATTR { return hn::Sin(d, reduced_angle(d, x)); });
    case Function::cos:
        return transform(
            v, v, [](auto d, auto x, auto) HWY_ATTR { return hn::Cos(d, reduced_angle(d, x)); });
    case Function::asin:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR { return hn::Asin(d, x); });
    case Function::acos:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR { return hn::Acos(d, x); });
    case Function::atan:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR { return hn::Atan(d, x); });
    case Function::min:
        return transform(v, other, [](auto, auto x, auto y) HWY_ATTR {
            return hn::IfThenElse(hn::Or(hn::Lt(x, y), hn::IsNaN(x)), x, y);
        });
    case Function::max:
        return transform(v, other, [](auto, auto x, auto y) HWY_ATTR {
            return hn::IfThenElse(hn::Or(hn::Gt(x, y), hn::IsNaN(x)), x, y);
        });
    case Function::real_power:
        return real_power_for(v, other);
    case Function::snap_to_zero:
        return transform(v, other, [](auto d, auto x, auto size) HWY_ATTR {
            const double below = sizeof(hn::TFromD<decltype(d)>) == 4 ? 1 : largest_overshoot;
            const auto is_rounding =
                hn::And(hn::Le(x, hn::Mul(hn::Abs(size), constant(d, 2 * snapping_distance))),
                        hn::Ge(x, hn::Mul(hn::Abs(size), constant(d, -below))));
            return hn::IfThenZeroElse(is_rounding, x);
        });
    case Function::snap_to_one:
        return transform(v, v, [](auto d, auto x, auto) HWY_ATTR {
            const auto is_rounding =
                hn::And(hn::Ge(hn::Abs(x), constant(d, 1 - snapping_distance)),
                        hn::Le(hn::Abs(x), constant(d, 1 + largest_overshoot)));
            return hn::IfThenElse(is_rounding, hn::CopySign(constant(d, 1), x), x);
        });
    }
}

} // namespace mercer::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mercer::detail::simd {

HWY_EXPORT(apply_for);

void apply(Function function, Values v, Values other) {
    HWY_DYNAMIC_DISPATCH(apply_for)(function, v, other);
}

} // namespace mercer::detail::simd
#endif
