// The rows of the table of operations that only users' formulas need. Where a derivative has no
// limit, it is taken as 0: two equal samples stay equal whatever the parameters, so any slope will
// do there.

#include "formula/intervals.hpp"

#include <mercer/detail/onnx/functions.hpp>

#include <numbers>

namespace mercer::detail {

using onnx::Tensor;

namespace {

using simd::Function;

template <Function Which> void apply_function(Values a, Values b, double, double) {
    simd::apply(Which, a, b);
}

Interval log_bound(Interval a, Interval) {
    const double least = a.low - a.error;
    return least > 0 ? spanning({std::log(a.low), std::log(a.high)},
                                a.error / least + 4 * float_rounding, 4)
                     : unknown;
}

/// Taking off whole turns rounds the angle.
Interval wave_bound(Interval a, Interval) {
    return std::isfinite(a.magnitude()) ? spanning({-1, 1}, a.error, 8 + 2 * a.magnitude())
                                        : unknown;
}

/// For asin and acos, given their values at the ends.
Interval arc_bound(Interval a, double at_low, double at_high) {
    const double most = a.magnitude() + a.error;
    const double change = most < 1 ? a.error / std::sqrt(1 - most * most) : unbounded;
    return spanning({at_low, at_high}, change + 8 * float_rounding, 4);
}

Term arcsine_slope(const Term& x) { return math::reciprocal(math::sqrt(1.0 - x * x)); }

Interval real_power_bound(Interval a, Interval b) {
    if (a.low < 0 || (a.low <= a.error && b.low <= b.error)) {
        return unknown;
    }
    // For an exponent under 1, |aᵇ − cᵇ| ≤ |a − c|ᵇ holds even where the slope has no limit.
    const auto change = [&](double exponent) {
        const double steepest = exponent >= 1 ? a.high + a.error : a.low - a.error;
        return steepest > 0 ? std::abs(exponent) * std::pow(steepest, exponent - 1) * a.error
                            : std::pow(a.error, exponent);
    };
    const double logarithm =
        std::max(std::abs(std::log(a.high)), a.low > 0 ? std::abs(std::log(a.low)) : 1 / b.low);
    return spanning({std::pow(a.low, b.low), std::pow(a.low, b.high), std::pow(a.high, b.low),
                     std::pow(a.high, b.high)},
                    std::max(change(b.low), change(b.high)),
                    8 + logarithm * (8 * b.magnitude() + b.error / float_rounding));
}

/// 1 for the operand that is larger, 0 for the other, and ½ for each in a tie.
Term is_larger(const Term& result, Index operand) {
    return 0.5 + 0.5 * math::sign(result->operands[operand] - result->operands[1 - operand]);
}

double snapped_to_zero(double a, double size) {
    return a <= 2 * simd::snapping_distance * std::abs(size) &&
                   a >= -simd::largest_overshoot * std::abs(size)
               ? 0
               : a;
}

double snapped_to_one(double a, double) {
    return std::abs(a) >= 1 - simd::snapping_distance && std::abs(a) <= 1 + simd::largest_overshoot
               ? std::copysign(1, a)
               : a;
}

Tensor snapped_to_zero_in_onnx(const Tensor& a, const Tensor& b) {
    const Tensor size = onnx::abs(b);
    return onnx::where(onnx::call("And", {a <= 2 * simd::snapping_distance * size,
                                          -simd::largest_overshoot * size <= a}),
                       0.0, a);
}

Tensor snapped_to_one_in_onnx(const Tensor& a, const Tensor&) {
    const Tensor size = onnx::abs(a);
    return onnx::where(onnx::call("And", {1 - simd::snapping_distance <= size,
                                          size <= 1 + simd::largest_overshoot}),
                       onnx::sign(a), a);
}

} // namespace

constexpr Operation operations::log{
    .name = "log",
    .arrays = 1,
    .source = "log({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::log(a); },
    .value = [](double a, double) { return std::log(a); },
    .apply = apply_function<Function::log>,
    .bound = log_bound,
    .derivative = [](const Term& result, Index) { return 1.0 / result->operands[0]; },
    .cycles = 2,
    .has_domain = true,
};

constexpr Operation operations::log_size{
    .name = "log_size",
    .arrays = 1,
    .source = "{0} == 0 ? 0 : log(fabs({0}))",
    .in_onnx =
        [](const Tensor& a, const Tensor&) {
            return onnx::where(onnx::equal(a, 0.0), 0.0, onnx::log(onnx::abs(a)));
        },
    .value = [](double a, double) { return a == 0 ? 0 : std::log(std::abs(a)); },
    .apply = apply_function<Function::log_size>,
    .bound = log_bound,
    .derivative = [](const Term& result, Index) { return math::reciprocal(result->operands[0]); },
    .cycles = 2,
};

constexpr Operation operations::abs{
    .name = "abs",
    .arrays = 1,
    .source = "fabs({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::abs(a); },
    .value = [](double a, double) { return std::abs(a); },
    .apply = apply_function<Function::abs>,
    .bound =
        [](Interval a, Interval) {
            return spanning({std::max({a.low, -a.high, 0.0}), a.magnitude()}, a.error, 0);
        },
    .derivative = [](const Term& result, Index) { return math::sign(result->operands[0]); },
    .cycles = 0.25,
};

constexpr Operation operations::sign{
    .name = "sign",
    .arrays = 1,
    .source = "{0} > 0 ? 1 : {0} < 0 ? -1 : 0",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::sign(a); },
    .value = [](double a, double) { return a == 0 ? 0 : std::copysign(1, a); },
    .apply = apply_function<Function::sign>,
    .bound =
        [](Interval a, Interval) {
            return Interval{-1, 1, std::max(a.low, -a.high) > a.error ? 0 : unbounded};
        },
    .derivative = [](const Term&, Index) { return Term(0); },
    .cycles = 0.25,
};

constexpr Operation operations::sin{
    .name = "sin",
    .arrays = 1,
    .source = "sin({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::sin(a); },
    .value = [](double a, double) { return std::sin(a); },
    .apply = apply_function<Function::sin>,
    .bound = wave_bound,
    .derivative = [](const Term& result, Index) { return Term(cos, result->operands); },
    .cycles = 2,
};

constexpr Operation operations::cos{
    .name = "cos",
    .arrays = 1,
    .source = "cos({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::cos(a); },
    .value = [](double a, double) { return std::cos(a); },
    .apply = apply_function<Function::cos>,
    .bound = wave_bound,
    .derivative = [](const Term& result, Index) { return -Term(sin, result->operands); },
    .cycles = 2,
};

constexpr Operation operations::asin{
    .name = "asin",
    .arrays = 1,
    .source = "asin({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::asin(a); },
    .value = [](double a, double) { return std::asin(a); },
    .apply = apply_function<Function::asin>,
    .bound = [](Interval a, Interval) { return arc_bound(a, std::asin(a.low), std::asin(a.high)); },
    .derivative = [](const Term& result, Index) { return arcsine_slope(result->operands[0]); },
    .cycles = 3,
    .has_domain = true,
};

constexpr Operation operations::acos{
    .name = "acos",
    .arrays = 1,
    .source = "acos({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::acos(a); },
    .value = [](double a, double) { return std::acos(a); },
    .apply = apply_function<Function::acos>,
    .bound = [](Interval a, Interval) { return arc_bound(a, std::acos(a.low), std::acos(a.high)); },
    .derivative = [](const Term& result, Index) { return -arcsine_slope(result->operands[0]); },
    .cycles = 3,
    .has_domain = true,
};

constexpr Operation operations::atan{
    .name = "atan",
    .arrays = 1,
    .source = "atan({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::atan(a); },
    .value = [](double a, double) { return std::atan(a); },
    .apply = apply_function<Function::atan>,
    .bound = [](Interval a,
                Interval) { return spanning({std::atan(a.low), std::atan(a.high)}, a.error, 6); },
    .derivative = [](const Term& result,
                     Index) { return 1.0 / (1.0 + math::power(result->operands[0], 2)); },
    .cycles = 3,
};

constexpr Operation operations::min{
    .name = "min",
    .arrays = 2,
    .source = "{0} < {1} || {0} != {0} ? {0} : {1}",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return onnx::min(a, b); },
    .value = [](double a, double b) { return a < b || std::isnan(a) ? a : b; },
    .apply = apply_function<Function::min>,
    .bound =
        [](Interval a, Interval b) {
            return spanning({std::min(a.low, b.low), std::min(a.high, b.high)},
                            std::max(a.error, b.error), 0);
        },
    .derivative = [](const Term& result, Index operand) { return is_larger(result, 1 - operand); },
    .cycles = 0.25,
};

constexpr Operation operations::max{
    .name = "max",
    .arrays = 2,
    .source = "{0} > {1} || {0} != {0} ? {0} : {1}",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return onnx::max(a, b); },
    .value = [](double a, double b) { return a > b || std::isnan(a) ? a : b; },
    .apply = apply_function<Function::max>,
    .bound =
        [](Interval a, Interval b) {
            return spanning({std::max(a.low, b.low), std::max(a.high, b.high)},
                            std::max(a.error, b.error), 0);
        },
    .derivative = is_larger,
    .cycles = 0.25,
};

constexpr Operation operations::real_power{
    .name = "real_power",
    .arrays = 2,
    .source = "pow({0}, {1})",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return onnx::call("Pow", {a, b}); },
    .value = [](double a, double b) { return std::pow(a, b); },
    .apply = apply_function<Function::real_power>,
    .bound = real_power_bound,
    .derivative =
        [](const Term& result, Index operand) {
            const Term& base = result->operands[0];
            return result * (operand == 0 ? result->operands[1] * math::reciprocal(base)
                                          : Term(log_size, {base}));
        },
    .cycles = 4,
    .has_domain = true,
};

// Float is used only where the true value is not negative, so there any overshoot is rounding.
constexpr Operation operations::snap_to_zero{
    .name = "snap_to_zero",
    .arrays = 2,
    .source = "{0} <= (real)0x1p-45 * fabs({1}) && "
              "{0} >= (real)(sizeof(real) == 4 ? -1 : -0x1p-30) * fabs({1}) ? 0 : {0}",
    .in_onnx = snapped_to_zero_in_onnx,
    .value = snapped_to_zero,
    .apply = apply_function<Function::snap_to_zero>,
    .bound =
        [](Interval a, Interval size) {
            return a.low >= 0
                       ? spanning({a.low, a.high},
                                  a.error + 2 * simd::snapping_distance * size.magnitude(), 0)
                       : unknown;
        },
    .derivative = [](const Term&, Index operand) { return Term(operand == 0 ? 1 : 0); },
    .cycles = 0.5,
    .has_domain = true,
};

constexpr Operation operations::snap_to_one{
    .name = "snap_to_one",
    .arrays = 1,
    .source = "fabs({0}) >= (real)(1 - 0x1p-46) && fabs({0}) <= (real)(1 + 0x1p-30) "
              "? copysign((real)1, {0}) : {0}",
    .in_onnx = snapped_to_one_in_onnx,
    .value = snapped_to_one,
    .apply = apply_function<Function::snap_to_one>,
    .bound = [](Interval a, Interval) { return spanning({a.low, a.high}, a.error, 1); },
    .derivative = [](const Term&, Index) { return Term(1); },
    .cycles = 0.5,
};

Term math::sign(const Term& x) { return {operations::sign, {x}}; }

} // namespace mercer::detail
