#include "types.hpp"

#include <mercer/kernels/rules.hpp>

#include <cmath>

namespace mercer {

const detail::KernelType& detail::types::exp() {
    static const KernelType type{
        .name = "exp",
        .formula = "exp(k(x, z))",
        .operands = 1,
        .build = [](KernelNode& k,
                    const Builder& x) { return math::exp(x.compile(k.operands[0])); },
    };
    return type;
}

Kernel exp(const Kernel& kernel) { return make_kernel(detail::types::exp(), {}, {kernel}); }

} // namespace mercer
