#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

#include <cmath>

namespace mercer {

const detail::KernelType& detail::types::sigmoid() {
    static const KernelType type{
        .name = "sigmoid",
        .formula = "tanh(gamma x.z + coef0); not a Mercer kernel",
        .parameters = {{"gamma", Rule::gamma, {}, Unit::per_overlap},
                       {"coef0", Rule::number, SigmoidOptions().coef0, Unit::pure}},
        .build =
            [](KernelNode&, const Builder& x) {
                return math::tanh(x.parameter("gamma") * x.dot() + x.parameter("coef0"));
            },
        .is_valid = [](const KernelNode&) { return false; },
    };
    return type;
}

Kernel sigmoid(const SigmoidOptions& options) {
    return make_kernel(detail::types::sigmoid(),
                       {detail::optional_argument(options.gamma), options.coef0});
}

} // namespace mercer
