#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::tanimoto() {
    static const KernelType type{
        .name = "tanimoto",
        .formula = "x.z / (|x|^2 + |z|^2 - x.z)",
        .keeps_units = true,
        .build =
            [](KernelNode&, const Builder& x) {
                const Term dot = x.dot();
                return math::share(dot, x.squared_distance());
            },
    };
    return type;
}

Kernel tanimoto() { return make_kernel(detail::types::tanimoto(), {}); }

} // namespace mercer
