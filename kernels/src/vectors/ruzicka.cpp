#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::ruzicka() {
    static const KernelType type{
        .name = "ruzicka",
        .formula = "sum min(x_j, z_j) / sum max(x_j, z_j); no negative values",
        .domain = Domain::non_negative_vectors,
        .keeps_units = true,
        .build =
            [](KernelNode&, const Builder& x) { // a maximum is the minimum plus the gap
                const Builder counts = non_negative(x);
                const Term least = counts.overlap(Pairing::minimum);
                return math::share(least, counts.distance(Pairing::minimum));
            },
    };
    return type;
}

Kernel ruzicka() { return make_kernel(detail::types::ruzicka(), {}); }

} // namespace mercer
