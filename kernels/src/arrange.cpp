// Looking into an expression, and fitting it to a table's columns.
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <algorithm>

namespace mercer::detail {
namespace {

Kernel with_operands(KernelNode node, const std::function<Kernel(const Kernel&)>& change) {
    std::ranges::transform(node.operands, node.operands.begin(), change);
    return make_kernel(*node.type, std::move(node.arguments), std::move(node.operands),
                       node.callable);
}

Kernel rounded(const Kernel& kernel) {
    KernelNode node = impl(kernel);
    for (auto& argument : node.arguments) {
        if (double* number = std::get_if<double>(&argument)) {
            *number = to_number<double>(fmt::format("{:.4g}", *number)).value_or(*number);
        }
    }
    return with_operands(std::move(node), rounded);
}

Kernel unmeasured(const Kernel& kernel) {
    KernelNode node = impl(kernel);
    if (node.type->is_scaling) {
        node.arguments.clear();
    }
    return with_operands(std::move(node), unmeasured);
}

} // namespace

bool mentions(const Kernel& kernel, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, impl(kernel).type->name) > 0 ||
           std::ranges::any_of(impl(kernel).operands,
                               [&](const Kernel& operand) { return mentions(operand, names); });
}

bool takes_strings(const Kernel& kernel) {
    return mentions(kernel, {"spectrum", "weighted_degree"});
}

bool keeps_units(const Kernel& kernel) {
    return impl(kernel).type->keeps_units ||
           std::ranges::any_of(impl(kernel).operands, keeps_units);
}

Kernel arrange(const Kernel& kernel, bool is_joined,
               const std::function<Kernel(const Kernel&)>& scale) {
    const KernelNode& node = impl(kernel);
    if (node.type->name == "constant") {
        return kernel;
    }
    if (node.operands.empty() || !(takes_strings(kernel) || mentions(kernel, {"part"}))) {
        const Kernel own = takes_strings(kernel) ? kernel : scale(kernel);
        return is_joined ? part(own, takes_strings(kernel) ? 1 : 0) : own;
    }
    return with_operands(node, [&](const Kernel& operand) {
        return arrange(operand, is_joined && node.type->name != "part", scale);
    });
}

std::string title_text(const Kernel& kernel) { return short_text(rounded(kernel)); }

std::string short_text(const Kernel& kernel) { return unmeasured(kernel).text(); }

} // namespace mercer::detail
