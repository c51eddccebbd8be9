#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/onnx/functions.hpp>

#include <numbers>

namespace mercer::detail::onnx {
namespace {

/// The angle with that sine and cosine, from an operator in float. Each step adds the sine of what
/// is missing, which cubes the error.
Tensor refined_angle(const std::string& in_float, const Tensor& a, const Tensor& sine,
                     const Tensor& cosine) {
    Tensor angle = converted(call(in_float, {converted(a, Type::single)}));
    for (int step = 0; step < 2; ++step) {
        angle = angle + (sine * cos(angle) - cosine * sin(angle));
    }
    return angle;
}

/// √(1 − a²)
Tensor other_side(const Tensor& a) { return sqrt((1.0 - a) * (1.0 + a)); }

} // namespace

Tensor reciprocal(const Tensor& a) { return where(equal(a, 0.0), 0.0, 1.0 / a); }

Tensor cos(const Tensor& a) { return 1.0 - 2.0 * square(sin(0.5 * a)); }

Tensor log1p(const Tensor& a) {
    const Tensor sum = 1.0 + a; // the last factor makes up for its rounding
    return where(equal(sum, 1.0), a, log(sum) * (a / (sum - 1.0)));
}

Tensor asinh(const Tensor& a) {
    const Tensor size = abs(a);
    const Tensor large = max(size, 1.0); // so that no square overflows
    return sign(a) * log(size + large * sqrt(square(size / large) + square(1.0 / large)));
}

Tensor asin(const Tensor& a) { return refined_angle("Asin", a, a, other_side(a)); }

Tensor acos(const Tensor& a) { return refined_angle("Acos", a, other_side(a), a); }

Tensor atan(const Tensor& a) {
    const Tensor slope = clamp(a, -1e30, 1e30);
    const Tensor cosine = 1.0 / sqrt(1.0 + square(slope));
    return refined_angle("Atan", slope, slope * cosine, cosine);
}

Tensor logistic(const Tensor& a) { return 1.0 / (1.0 + exp(0.0 - a)); }

/// It is a square wave, blurred by the normal law: ½ + (2/π)·Σ exp(−k²ω²/2)·sin(kωa)/k over odd k.
/// The wave's next edge lies as far beyond the clamp as its first lies within.
Tensor normal_cdf(const Tensor& a) {
    constexpr double reach = 8.5;
    const arma::vec odd = arma::regspace(1, 2, 47);
    const arma::vec frequencies = odd * std::numbers::pi / (2 * reach);
    const arma::vec weights =
        2 / std::numbers::pi * arma::exp(-arma::square(frequencies) / 2) / odd;
    const Tensor waves =
        sin(with_axis(clamp(a, -reach, reach), -1) * reals(to_vector(frequencies)));
    return clamp(0.5 + without_axis(matrix_product(waves, matrix(weights)), -1), 0.0, 1.0);
}

Tensor unit_rows(const Tensor& a) {
    const Tensor largest = row_maxima(abs(a)); // dividing by it first keeps the squares in range
    const Tensor scaled = a / where(equal(largest, 0.0), 1.0, largest);
    return scaled * reciprocal(sqrt(row_sums(square(scaled))));
}

/// Gauss–Jordan elimination, which needs no pivoting on a definite matrix.
Tensor solve_each(const Tensor& matrices, const Tensor& b, Index size, Index sides) {
    const auto eliminate = [](const std::vector<Tensor>& inputs) {
        const Tensor& system = inputs[0];
        const auto take = [&](const Tensor& from, Index axis) {
            return call("Gather", {from, inputs[1]}, {{"axis", axis}});
        };
        const Tensor pivot_row = take(system, 1);
        return system - (take(system, 2) - inputs[2]) * (pivot_row / take(pivot_row, 2));
    };
    const Tensor solved =
        scan(side_by_side({matrices, b}), 3,
             {with_axis(integers(sequence(size)), 1), with_axis(matrix(arma::eye(size, size)), 2)},
             {Type::integer, Type::real}, 0, eliminate);
    return columns(solved, sequence(sides, size));
}

} // namespace mercer::detail::onnx
