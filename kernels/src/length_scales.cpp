#include "types.hpp"
#include "vector_maps.hpp"

#include <mercer/kernels/rules.hpp>

namespace mercer {

namespace detail {

namespace {

Term build_scaled(KernelNode& k, const Builder& x) {
    const auto& scales = k.get<Numbers>("scales");
    require_per_feature("length scales", std::ssize(scales), x.samples());
    return x.viewed({sequence(std::ssize(scales)), Numbers(scales.size()), scales, true})
        .compile(k.operands[0]);
}

} // namespace

const KernelType& types::length_scales() {
    static const KernelType type{
        .name = "length_scales",
        .formula = "k with feature j divided by scales[j]",
        .parameters = {{"scales", Rule::scales}},
        .operands = 1,
        .form = Form::rescaling,
        .keeps_units = true,
        .build = build_scaled,
        .spectral_law = {add_scaled_frequency},
    };
    return type;
}

} // namespace detail

Kernel length_scales(const Kernel& kernel, const std::vector<double>& scales) {
    return make_kernel(detail::types::length_scales(), {scales}, {kernel});
}

} // namespace mercer
