#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/vectors.hpp>

#include <cmath>

namespace mercer {

namespace detail {

namespace {

Samples to_unit_length(const Samples& samples, const Run& run) {
    return map_vectors(samples, samples.features(), run, [](const Row& row, auto put) {
        double largest = 0; // dividing by it first keeps the squares in range
        row.for_each([&](Index, double value) { largest = std::max(largest, std::abs(value)); });
        if (largest > 0) {
            double squares = 0;
            row.for_each([&](Index, double value) { squares += std::pow(value / largest, 2); });
            const double length = std::sqrt(squares);
            row.for_each([&](Index j, double value) { put(j, value / largest / length); });
        }
    });
}

void from_unit_length(const MapSlopes& slopes) {
    const arma::vec x(slopes.x.data(), slopes.x.size());
    const arma::vec image(slopes.image.data(), slopes.image.size());
    if (const double length = arma::norm(x); length > 0) {
        const double along = arma::dot(image, x / length);
        for (arma::uword j = 0; j < x.n_elem; ++j) {
            slopes.sample[j] += (image[j] - along * x[j] / length) / length;
        }
    }
}

} // namespace

const KernelType& types::cosine() {
    static const KernelType type{
        .name = "cosine",
        .formula = "x.z / (|x| |z|)",
        .keeps_units = true,
        .build =
            [](KernelNode&, const Builder& x) {
                const auto in_onnx = [](const onnx::Rows& rows) {
                    return onnx::Rows{onnx::unit_rows(rows.values), rows.width};
                };
                return x
                    .mapped("unit", to_unit_length,
                            {.pullback = from_unit_length, .in_onnx = in_onnx})
                    .dot();
            },
    };
    return type;
}

} // namespace detail

Kernel cosine() { return make_kernel(detail::types::cosine(), {}); }

} // namespace mercer
