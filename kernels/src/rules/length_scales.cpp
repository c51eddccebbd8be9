#include "rules/spread.hpp"
#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/rules.hpp>

namespace mercer {

namespace detail {

namespace {

Term build_scaled(KernelNode& k, const Builder& x) {
    if (k.arguments[0].index() == 0) {
        const Vectors vectors(x.samples());
        if (vectors.width() == 0) {
            return x.compile(k.operands[0]);
        }
        Spread spread = measure_deviations(vectors, x.peers(), x.run());
        if (const auto* groups = std::get_if<Numbers>(&k.argument("groups"))) {
            require_per_feature("groups", std::ssize(*groups), x.samples());
            spread.pool(*groups);
        }
        k.arguments[0] = spread.divisors();
    }
    const auto& scales = k.get<Numbers>("scales");
    require_per_feature("length scales", std::ssize(scales), x.samples());
    return x.viewed({sequence(std::ssize(scales)), Numbers(scales.size()), scales, true}, "scales")
        .compile(k.operands[0]);
}

} // namespace

const KernelType& types::length_scales() {
    static const KernelType type{
        .name = "length_scales",
        .formula = "k with feature j divided by scales[j]; by default, by its standard deviation",
        .parameters = {{"scales", Rule::scales, {}, Unit::feature_length}, {"groups", Rule::list}},
        .operands = 1,
        .form = Form::rescaling,
        .keeps_units = true,
        .build = build_scaled,
        .spectral_law = {add_scaled_frequency},
    };
    return type;
}

} // namespace detail

Kernel length_scales(const Kernel& kernel) {
    return make_kernel(detail::types::length_scales(), {}, {kernel});
}

Kernel length_scales(const Kernel& kernel, const std::vector<double>& scales) {
    return make_kernel(detail::types::length_scales(), {scales}, {kernel});
}

} // namespace mercer
