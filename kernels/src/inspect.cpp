// Looking into an expression, and showing it to people.
#include "types.hpp"

#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <algorithm>

namespace mercer::detail {
namespace {

Kernel rounded(const Kernel& kernel) {
    KernelNode node = impl(kernel);
    if (node.type == &types::length_scales()) {
        node.arguments.clear();
    }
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

template <Domain Wanted> bool has_domain(const Kernel& kernel) {
    return any_part(kernel, [](const KernelType& type) { return type.domain == Wanted; });
}

} // namespace

bool takes_strings(const Kernel& kernel) { return has_domain<Domain::strings>(kernel); }
bool takes_graphs(const Kernel& kernel) { return has_domain<Domain::graphs>(kernel); }
bool takes_series(const Kernel& kernel) { return has_domain<Domain::series>(kernel); }
bool takes_precomputed(const Kernel& kernel) { return has_domain<Domain::precomputed>(kernel); }
bool refuses_negatives(const Kernel& kernel) {
    return has_domain<Domain::non_negative_vectors>(kernel);
}
bool holds_frequencies(const Kernel& kernel) { return core_form(kernel) == Form::frequencies; }

bool keeps_units(const Kernel& kernel) {
    return any_part(kernel, [](const KernelType& type) { return type.keeps_units; });
}

Kernel with_operands(KernelNode node, const std::function<Kernel(const Kernel&)>& change) {
    std::ranges::transform(node.operands, node.operands.begin(), change);
    return make_kernel(*node.type, std::move(node.arguments), std::move(node.operands),
                       node.callable);
}

std::string title_text(const Kernel& kernel) { return brief_text(unmeasured(rounded(kernel))); }

std::string short_text(const Kernel& kernel) { return unmeasured(kernel).text(); }

} // namespace mercer::detail
