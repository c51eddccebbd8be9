#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::histogram_intersection() {
    static const KernelType type{
        .name = "histogram_intersection",
        .formula = "sum min(x_j, z_j); no negative values",
        .domain = Domain::non_negative_vectors,
        .keeps_units = true,
        .build = [](KernelNode&,
                    const Builder& x) { return non_negative(x).overlap(Pairing::minimum); },
    };
    return type;
}

Kernel histogram_intersection() { return make_kernel(detail::types::histogram_intersection(), {}); }

} // namespace mercer
