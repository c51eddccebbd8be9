#include "types.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/kernels/vectors.hpp>

namespace mercer {

namespace detail {

namespace {

Term build_matern(KernelNode& k, const Builder& x) {
    const double nu = k.number("nu");
    const Term r =
        math::sqrt(2 * nu / math::power(x.parameter("length_scale"), 2) * x.squared_distance());
    const Term polynomial = nu == 0.5 ? 1 : nu == 1.5 ? 1 + r : 1 + (1 + r / 3) * r;
    return polynomial * math::exp(-r);
}

/// Student's law with 2ν degrees of freedom.
void add_matern_frequency(const KernelNode& k, std::span<double> omega, Generator& random,
                          const Run& /*run*/) {
    add_normal(omega,
               k.number("nu") / random.gamma(k.number("nu")) /
                   std::pow(k.number("length_scale"), 2),
               random);
}

} // namespace

const KernelType& types::matern() {
    constexpr MaternOptions preset;
    static const KernelType type{
        .name = "matern",
        .formula = "exp(-r) times 1, 1 + r or 1 + r + r^2/3 for nu 0.5, 1.5 or 2.5; "
                   "r = sqrt(2 nu) |x-z| / length_scale",
        .parameters = {{"nu", Rule::positive, preset.nu},
                       {"length_scale", Rule::positive, preset.length_scale, Unit::length}},
        .build = build_matern,
        .spectral_law = {add_matern_frequency},
        .check =
            [](const KernelNode& k) {
                if (const double nu = k.number("nu"); nu != 0.5 && nu != 1.5 && nu != 2.5) {
                    fail<OptionError>("matern: nu is {}, but must be 0.5, 1.5 or 2.5", nu);
                }
            },
    };
    return type;
}

} // namespace detail

Kernel matern(const MaternOptions& options) {
    return make_kernel(detail::types::matern(), {options.nu, options.length_scale});
}

} // namespace mercer
