#include "types.hpp"
#include "vectors/spectral.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/vectors.hpp>

#include <cmath>
#include <numbers>

namespace mercer {

namespace detail {

namespace {

/// Wraps each feature around a circle of diameter 1 that passes through the origin, so that zeros
/// stay zeros. The chord between two values is then |sin(π(x − z)/period)|.
Samples wrap(const Samples& samples, double period, const Run& run) {
    return map_vectors(samples, 2 * samples.features(), run, [=](const Row& row, auto put) {
        row.for_each([&](Index j, double value) {
            const double angle = std::numbers::pi * std::remainder(value, period) / period;
            put(2 * j, std::sin(angle) * std::sin(angle));
            put(2 * j + 1, std::sin(angle) * std::cos(angle));
        });
    });
}

onnx::Rows wrap_in_onnx(const onnx::Rows& x, double period) {
    const onnx::Tensor angle =
        std::numbers::pi / period * onnx::call("Mod", {x.values, period}, {{"fmod", Index{1}}});
    Indices by_turns;
    for (Index j = 0; j < x.width; ++j) {
        by_turns.insert(by_turns.end(), {j, x.width + j});
    }
    const onnx::Tensor both =
        onnx::side_by_side({onnx::square(onnx::sin(angle)), 0.5 * onnx::sin(2.0 * angle)});
    return {onnx::columns(both, by_turns), 2 * x.width};
}

void unwrap(const MapSlopes& slopes, double period) {
    for (std::size_t j = 0; j < slopes.x.size(); ++j) {
        const double twice = 2 * std::numbers::pi * std::remainder(slopes.x[j], period) / period;
        const double slope =
            (slopes.image[2 * j] * std::sin(twice) + slopes.image[2 * j + 1] * std::cos(twice)) *
            std::numbers::pi / period;
        slopes.sample[j] += slope;
        if (!slopes.parameters.empty()) {
            slopes.parameters[0] -= slope * slopes.x[j] / period;
        }
    }
}

/// exp((cos θ − 1)/ℓ²) is the transform of the difference of two Poisson variables.
void add_periodic_frequency(const KernelNode& k, std::span<double> omega, Generator& random,
                            const Run&) {
    const double mean = 0.5 / std::pow(k.number("length_scale"), 2);
    for (double& entry : omega) {
        const Index up = random.poisson(mean);
        entry += 2 * std::numbers::pi / k.number("period") *
                 static_cast<double>(up - random.poisson(mean));
    }
}

} // namespace

const KernelType& types::periodic() {
    constexpr PeriodicOptions preset;
    static const KernelType type{
        .name = "periodic",
        .formula = "exp(-2 sum sin^2(pi (x_j - z_j) / period) / length_scale^2)",
        .parameters = {{"period", Rule::positive, preset.period, Unit::period},
                       {"length_scale", Rule::positive, preset.length_scale, Unit::pure}},
        .keeps_units = true,
        .build =
            [](KernelNode& k, const Builder& x) {
                const double period = k.number("period");
                const Builder wrapped = x.mapped(
                    "wrap " + format_argument(period),
                    [=](const Samples& s, const Run& run) { return wrap(s, period, run); },
                    {.pullback = [=](const MapSlopes& slopes) { unwrap(slopes, period); },
                     .parameter = "period",
                     .images_per_feature = 2,
                     .in_onnx =
                         [=](const onnx::Rows& rows) { return wrap_in_onnx(rows, period); }});
                return math::exp(-2 / math::power(x.parameter("length_scale"), 2) *
                                 wrapped.squared_distance());
            },
        .spectral_law = {add_periodic_frequency},
    };
    return type;
}

} // namespace detail

Kernel periodic(const PeriodicOptions& options) {
    return make_kernel(detail::types::periodic(), {options.period, options.length_scale});
}

} // namespace mercer
