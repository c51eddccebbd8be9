#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::chi2() {
    static const KernelType type{
        .name = "chi2",
        .formula = "exp(-gamma sum (x_j - z_j)^2 / (x_j + z_j)); no negative values",
        .parameters = {{"gamma", Rule::gamma, Chi2Options().gamma, Unit::per_length}},
        .domain = Domain::non_negative_vectors,
        .keeps_units = true,
        .build =
            [](KernelNode&, const Builder& x) {
                return math::exp(-x.parameter("gamma") *
                                 non_negative(x).distance(Pairing::harmonic));
            },
    };
    return type;
}

const detail::KernelType& detail::types::additive_chi2() {
    static const KernelType type{
        .name = "additive_chi2",
        .formula = "-sum (x_j - z_j)^2 / (x_j + z_j); no negative values; valid only once centred",
        .domain = Domain::non_negative_vectors,
        .keeps_units = true,
        .build = [](KernelNode&,
                    const Builder& x) { return -non_negative(x).distance(Pairing::harmonic); },
        .is_valid = [](const KernelNode&) { return false; },
    };
    return type;
}

Kernel chi2(const Chi2Options& options) {
    return make_kernel(detail::types::chi2(), {options.gamma});
}

} // namespace mercer
