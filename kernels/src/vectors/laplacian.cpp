#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

#include <numbers>

namespace mercer {

const detail::KernelType& detail::types::laplacian() {
    static const KernelType type{
        .name = "laplacian",
        .formula = "exp(-gamma sum |x_j - z_j|)",
        .parameters = {{"gamma", Rule::gamma, {}, Unit::per_length}},
        .build =
            [](KernelNode&, const Builder& x) {
                return math::exp(-x.parameter("gamma") * x.distance(Pairing::minimum));
            },
        .spectral_law = {[](const KernelNode& k, std::span<double> omega, Generator& random,
                            const Run&) {
            for (double& entry : omega) { // Cauchy's law
                entry += k.number("gamma") * std::tan(std::numbers::pi * (random.uniform() - 0.5));
            }
        }},
    };
    return type;
}

Kernel laplacian(const LaplacianOptions& options) {
    return make_kernel(detail::types::laplacian(), {detail::optional_argument(options.gamma)});
}

} // namespace mercer
