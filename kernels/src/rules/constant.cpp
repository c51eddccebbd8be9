#include "types.hpp"

#include <mercer/kernels/rules.hpp>

namespace mercer {

namespace detail {

const KernelType& types::constant() {
    static const KernelType type{
        .name = "constant",
        .formula = "value",
        .parameters = {{"value", Rule::positive, 1.0, Unit::multiple}},
        .domain = Domain::anything,
        .build = [](KernelNode&, const Builder& x) { return x.parameter("value"); },
        .spectral_law = {add_operands_frequencies,
                         [](const KernelNode& k) { return k.number("value"); }},
    };
    return type;
}

} // namespace detail

Kernel constant(double value) { return make_kernel(detail::types::constant(), {value}); }

} // namespace mercer
