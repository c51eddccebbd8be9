// The table of operations. A bound follows the operands' intervals, passes on their errors by the
// steepest slope there, and adds the operation's own rounding.

#include "formula/intervals.hpp"

#include <mercer/detail/onnx/functions.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace mercer::detail {

using onnx::Tensor;

constexpr Operation operations::add{
    .name = "add",
    .arrays = 2,
    .source = "{0} + {1}",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return a + b; },
    .value = [](double a, double b) { return a + b; },
    .apply = [](Values a, Values b, double, double) { simd::add(a, b); },
    .bound =
        [](Interval a, Interval b) {
            return spanning({a.low + b.low, a.high + b.high}, a.error + b.error, 1);
        },
    .derivative = [](const Term&, Index) { return Term(1); },
    .cycles = 0.25,
};

constexpr Operation operations::multiply{
    .name = "multiply",
    .arrays = 2,
    .source = "{0} * {1}",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return a * b; },
    .value = [](double a, double b) { return a * b; },
    .apply = [](Values a, Values b, double, double) { simd::multiply(a, b); },
    .bound =
        [](Interval a, Interval b) {
            return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high},
                            a.error * b.magnitude() + b.error * a.magnitude(), 1);
        },
    .derivative = [](const Term& result, Index operand) { return result->operands[1 - operand]; },
    .cycles = 0.25,
};

constexpr Operation operations::divide{
    .name = "divide",
    .arrays = 2,
    .source = "{0} / {1}",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return a / b; },
    .value = [](double a, double b) { return a / b; },
    .apply = [](Values a, Values b, double, double) { simd::divide(a, b); },
    .bound =
        [](Interval a, Interval b) {
            const double least = std::max(b.low, -b.high) - b.error;
            return least > 0
                       ? spanning({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high},
                                  (a.error + a.magnitude() / least * b.error) / least, 1)
                       : unknown;
        },
    .derivative =
        [](const Term& result, Index operand) {
            return (operand == 0 ? Term(1) : -result) / result->operands[1];
        },
    .cycles = 1.5,
};

constexpr Operation operations::share{
    .name = "share",
    .arrays = 2,
    .source = "{0} + {1} == 0 ? 1 : {0} / ({0} + {1})",
    .in_onnx =
        [](const Tensor& a, const Tensor& b) {
            return onnx::where(onnx::equal(a + b, 0.0), 1.0, a / (a + b));
        },
    .value = [](double a, double b) { return a + b == 0 ? 1 : a / (a + b); },
    .apply = [](Values a, Values b, double, double) { simd::share(a, b); },
    .bound = [](Interval a, Interval b) { return divide.bound(a, add.bound(a, b)); },
    .derivative =
        [](const Term& result, Index operand) {
            return (operand == 0 ? 1.0 - result : -result) *
                   math::reciprocal(result->operands[0] + result->operands[1]);
        },
    .cycles = 1.5,
};

constexpr Operation operations::power{
    .name = "power",
    .arrays = 1,
    .source = "whole_power({0}, {1})",
    .in_onnx = [](const Tensor& a, const Tensor& b) { return onnx::call("Pow", {a, b}); },
    .value = [](double a, double degree) { return std::pow(a, degree); },
    .apply = [](Values a, Values, double,
                double degree) { simd::power(a, static_cast<Index>(degree)); },
    .bound =
        [](Interval a, Interval degree) {
            const double p = degree.high;
            return spanning({std::pow(a.low, p), std::pow(std::clamp(0.0, a.low, a.high), p),
                             std::pow(a.high, p)},
                            p * std::pow(a.magnitude(), p - 1) * a.error, p);
        },
    .derivative =
        [](const Term& result, Index) {
            const double degree = result->operands[1]->value;
            return degree * math::power(result->operands[0], static_cast<Index>(degree) - 1);
        },
    .cycles = 0.25,
};

constexpr Operation operations::exp{
    .name = "exp",
    .arrays = 1,
    .source = "exp({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::exp(a); },
    .value = [](double a, double) { return std::exp(a); },
    .apply = [](Values a, Values, double factor, double) { simd::exp(a, factor); },
    .bound =
        [](Interval a, Interval) { // the argument is rounded too, as it goes to base 2
            return spanning({std::exp(a.low), std::exp(a.high)},
                            std::exp(a.high) * std::expm1(a.error), 3 + 2 * std::abs(a.high));
        },
    .derivative = [](const Term& result, Index) { return result; },
    .cycles = 1.5,
    .takes_factor = true,
};

constexpr Operation operations::sqrt{
    .name = "sqrt",
    .arrays = 1,
    .source = "sqrt({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::sqrt(a); },
    .value = [](double a, double) { return std::sqrt(a); },
    .apply = [](Values a, Values, double, double) { simd::sqrt(a); },
    .bound =
        [](Interval a, Interval) { // the slope has no limit at 0
            const double change = a.error == 0      ? 0
                                  : a.low > a.error ? a.error / std::sqrt(a.low)
                                                    : unbounded;
            return spanning({std::sqrt(a.low), std::sqrt(a.high)}, change, 1);
        },
    // Two samples at distance 0 stay there whatever the parameters, so any slope will do at 0.
    .derivative = [](const Term& result, Index) { return 0.5 * math::reciprocal(result); },
    .cycles = 1,
};

constexpr Operation operations::tanh{
    .name = "tanh",
    .arrays = 1,
    .source = "tanh({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::call("Tanh", {a}); },
    .value = [](double a, double) { return std::tanh(a); },
    .apply = [](Values a, Values, double, double) { simd::tanh(a); },
    .bound =
        [](Interval a, Interval) {
            return spanning({std::tanh(a.low), std::tanh(a.high)}, a.error + 4 * float_rounding, 0);
        },
    .derivative = [](const Term& result, Index) { return 1.0 - result * result; },
    .cycles = 1.5,
};

constexpr Operation operations::log1p{
    .name = "log1p",
    .arrays = 1,
    .source = "log1p({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::log1p(a); },
    .value = [](double a, double) { return std::log1p(a); },
    .apply = [](Values a, Values, double, double) { simd::log1p(a); },
    .bound =
        [](Interval a, Interval) {
            const double least = 1 + a.low - a.error;
            return least > 0 ? spanning({std::log1p(a.low), std::log1p(a.high)}, a.error / least, 4)
                             : unknown;
        },
    .derivative = [](const Term& result, Index) { return 1.0 / (1.0 + result->operands[0]); },
    .cycles = 1.5,
    .has_domain = true,
};

constexpr Operation operations::cas{
    .name = "cas",
    .arrays = 1,
    .source = "cos({0}) + sin({0})",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::cos(a) + onnx::sin(a); },
    .value = [](double a, double) { return std::cos(a) + std::sin(a); },
    .apply = [](Values a, Values, double, double) { simd::cas(a); },
    .bound =
        [](Interval a, Interval) { // taking off whole turns rounds the angle
            constexpr double most = std::numbers::sqrt2;
            return std::isfinite(a.magnitude())
                       ? spanning({-most, most}, most * a.error, 8 + 2 * a.magnitude())
                       : unknown;
        },
    .derivative = [](const Term& result, Index) { return math::cas(-result->operands[0]); },
    .cycles = 1.5,
};

constexpr Operation operations::reciprocal{
    .name = "reciprocal",
    .arrays = 1,
    .source = "{0} == 0 ? 0 : 1 / {0}",
    .in_onnx = [](const Tensor& a, const Tensor&) { return onnx::reciprocal(a); },
    .value = [](double a, double) { return a == 0 ? 0 : 1 / a; },
    .apply = [](Values a, Values, double, double) { simd::reciprocal(a); },
    .bound = [](Interval a, Interval) { return divide.bound({1, 1, 0}, a); },
    .derivative = [](const Term& result, Index) { return -result * result; },
    .cycles = 1.5,
};

std::span<const Operation* const> operations::table() {
    static constexpr std::array all = {
        &add,  &multiply,   &divide,       &share,      &power, &exp,      &sqrt,
        &tanh, &log1p,      &cas,          &reciprocal, &log,   &log_size, &abs,
        &sign, &sin,        &cos,          &asin,       &acos,  &atan,     &min,
        &max,  &real_power, &snap_to_zero, &snap_to_one};
    return all;
}

Term math::exp(const Term& x) { return {operations::exp, {x}}; }
Term math::sqrt(const Term& x) { return {operations::sqrt, {x}}; }
Term math::tanh(const Term& x) { return {operations::tanh, {x}}; }
Term math::log1p(const Term& x) { return {operations::log1p, {x}}; }
Term math::cas(const Term& x) { return {operations::cas, {x}}; }
Term math::reciprocal(const Term& x) { return {operations::reciprocal, {x}}; }
Term math::share(const Term& a, const Term& b) { return {operations::share, {a, b}}; }

Term math::power(const Term& x, Index degree) {
    return degree == 0   ? Term(1)
           : degree == 1 ? x
                         : Term(operations::power, {x, static_cast<double>(degree)});
}

} // namespace mercer::detail
