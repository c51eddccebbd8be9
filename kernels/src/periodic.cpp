#include "types.hpp"
#include "vector_maps.hpp"

#include <mercer/kernels/vectors.hpp>

#include <cmath>
#include <numbers>

namespace mercer {

namespace detail {

namespace {

/// Wraps each feature around a circle of diameter 1 that passes through the origin, so that zeros
/// stay zeros. The chord between two values is then |sin(π(x − z)/period)|.
Samples wrap(const Samples& samples, double period) {
    return map_vectors(samples, 2 * samples.features(), [=](const Row& row, auto put) {
        row.for_each([&](Index j, double value) {
            const double angle = std::numbers::pi * std::remainder(value, period) / period;
            put(2 * j, std::sin(angle) * std::sin(angle));
            put(2 * j + 1, std::sin(angle) * std::cos(angle));
        });
    });
}

} // namespace

const KernelType& types::periodic() {
    constexpr PeriodicOptions preset;
    static const KernelType type{
        .name = "periodic",
        .formula = "exp(-2 sum sin^2(pi (x_j - z_j) / period) / length_scale^2)",
        .parameters = {{"period", Rule::positive, preset.period},
                       {"length_scale", Rule::positive, preset.length_scale}},
        .keeps_units = true,
        .build =
            [](KernelNode& k, const Builder& x) {
                const double period = k.number("period");
                return x
                    .mapped("wrap " + format_argument(period),
                            [=](const Samples& s) { return wrap(s, period); })
                    .squared_distance()
                    .decay(2 / std::pow(k.number("length_scale"), 2));
            },
    };
    return type;
}

} // namespace detail

Kernel periodic(const PeriodicOptions& options) {
    return make_kernel(detail::types::periodic(), {options.period, options.length_scale});
}

} // namespace mercer
