#pragma once

#include <mercer/detail/onnx/tensor.hpp>

/// Functions of tensors. Those that runtimes have only in float, or not at all, are built from
/// others, and keep double's precision.
namespace mercer::detail::onnx {

inline Tensor abs(const Tensor& a) { return call("Abs", {a}); }
inline Tensor exp(const Tensor& a) { return call("Exp", {a}); }
inline Tensor floor(const Tensor& a) { return call("Floor", {a}); }
inline Tensor log(const Tensor& a) { return call("Log", {a}); }
inline Tensor sign(const Tensor& a) { return call("Sign", {a}); }
inline Tensor sin(const Tensor& a) { return call("Sin", {a}); }
inline Tensor sqrt(const Tensor& a) { return call("Sqrt", {a}); }
inline Tensor square(const Tensor& a) { return a * a; }
inline Tensor min(const Tensor& a, const Tensor& b) { return call("Min", {a, b}); }
inline Tensor max(const Tensor& a, const Tensor& b) { return call("Max", {a, b}); }
inline Tensor clamp(const Tensor& a, const Tensor& low, const Tensor& high) {
    return min(max(a, low), high);
}

/// 1/a, or 0 where a is 0.
Tensor reciprocal(const Tensor& a);
Tensor cos(const Tensor& a);
Tensor log1p(const Tensor& a);
Tensor asinh(const Tensor& a);
Tensor asin(const Tensor& a);
Tensor acos(const Tensor& a);
Tensor atan(const Tensor& a);
Tensor logistic(const Tensor& a);
/// Within 10⁻¹⁵.
Tensor normal_cdf(const Tensor& a);

/// Each row over its Euclidean length; a row of zeros stays so.
Tensor unit_rows(const Tensor& a);

/// A⁻¹·b for each of a stack of positive definite matrices of that `size`. Each b has that many
/// `sides` as its columns.
Tensor solve_each(const Tensor& matrices, const Tensor& b, Index size, Index sides);

} // namespace mercer::detail::onnx
