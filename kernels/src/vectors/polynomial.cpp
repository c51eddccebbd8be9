#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::polynomial() {
    constexpr PolynomialOptions preset;
    static const KernelType type{
        .name = "polynomial",
        .formula = "(gamma x.z + coef0)^degree",
        .parameters = {{"degree", Rule::counting, double{preset.degree}},
                       {"gamma", Rule::gamma, preset.gamma, Unit::per_overlap},
                       {"coef0", Rule::number, preset.coef0, Unit::pure}},
        .build =
            [](KernelNode& k, const Builder& x) {
                return math::power(x.parameter("gamma") * x.dot() + x.parameter("coef0"),
                                   k.whole("degree"));
            },
        .is_valid = [](const KernelNode& k) { return k.number("coef0") >= 0; },
    };
    return type;
}

Kernel polynomial(const PolynomialOptions& options) {
    return make_kernel(detail::types::polynomial(),
                       {static_cast<double>(options.degree), options.gamma, options.coef0});
}

} // namespace mercer
