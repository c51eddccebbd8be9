#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::rbf() {
    static const KernelType type{
        .name = "rbf",
        .formula = "exp(-gamma |x-z|^2), where gamma = 1/(2 sigma^2)",
        .parameters = {{"gamma", Rule::gamma, {}, Unit::per_square_length}, {"sigma", Rule::sigma}},
        .form = Form::gaussian,
        .build =
            [](KernelNode&, const Builder& x) {
                return math::exp(-x.parameter("gamma") * x.squared_distance());
            },
        .spectral_law = {[](const KernelNode& k, std::span<double> omega, Generator& random,
                            const Run&) { add_normal(omega, 2 * k.number("gamma"), random); }},
    };
    return type;
}

Kernel rbf(const RbfOptions& options) {
    return make_kernel(detail::types::rbf(), {detail::optional_argument(options.gamma),
                                              detail::optional_argument(options.sigma)});
}

} // namespace mercer
