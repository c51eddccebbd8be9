#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

#include <cmath>

namespace mercer {

const detail::KernelType& detail::types::rational_quadratic() {
    constexpr RationalQuadraticOptions preset;
    static const KernelType type{
        .name = "rational_quadratic",
        .formula = "(1 + |x-z|^2 / (2 alpha length_scale^2))^-alpha",
        .parameters = {{"alpha", Rule::positive, preset.alpha, Unit::pure},
                       {"length_scale", Rule::positive, preset.length_scale, Unit::length}},
        .build =
            [](KernelNode&, const Builder& x) {
                const Term alpha = x.parameter("alpha");
                const Term width = 2 * alpha * math::power(x.parameter("length_scale"), 2);
                return math::exp(-alpha * math::log1p(x.squared_distance() / width));
            },
        .spectral_law = {[](const KernelNode& k, std::span<double> omega, Generator& random,
                            const Run&) {
            const double alpha =
                k.number("alpha"); // a mixture of Gaussians, whose precisions have a gamma law
            add_normal(omega, random.gamma(alpha) / alpha / std::pow(k.number("length_scale"), 2),
                       random);
        }},
    };
    return type;
}

Kernel rational_quadratic(const RationalQuadraticOptions& options) {
    return make_kernel(detail::types::rational_quadratic(), {options.alpha, options.length_scale});
}

} // namespace mercer
