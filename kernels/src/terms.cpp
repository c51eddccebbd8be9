// Giving each term of a sum a multiple, whose size can then be learned.

#include "types.hpp"

#include <mercer/detail/kernel_sizes.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer::detail {
namespace {

bool is_multiple(const Kernel& kernel) {
    const std::vector<ParameterSpec>& own = impl(kernel).type->parameters;
    return !own.empty() && own[0].unit == Unit::multiple;
}

Index own_parameters(const KernelNode& node) {
    return std::ranges::count_if(
        node.arguments, [](const Argument& own) { return std::holds_alternative<double>(own); });
}

/// Without the scales of features, which are listed last.
Index all_parameters(const Kernel& kernel) {
    const KernelNode& node = impl(kernel);
    return std::transform_reduce(node.operands.begin(), node.operands.end(), own_parameters(node),
                                 std::plus(), all_parameters);
}

/// Whether the multiples belong inside it: it is a sum, or only chooses what its operand sees.
bool is_weighed_inside(const KernelNode& node) {
    if (node.type->name == "sum" || node.type->is_scaling || node.type == &types::part()) {
        return true;
    }
    return (node.type == &types::on() || node.type == &types::length_scales()) &&
           (is_multiple(node.operands[0]) || is_weighed_inside(impl(node.operands[0])));
}

/// `next` is the position of the kernel's first parameter, and moves past its last.
Kernel weigh(const Kernel& kernel, Index& next, WeightedTerms& found) {
    KernelNode node = impl(kernel);
    if (is_weighed_inside(node)) {
        next += own_parameters(node);
        for (Kernel& operand : node.operands) {
            operand = weigh(operand, next, found);
        }
        return make_kernel(*node.type, std::move(node.arguments), std::move(node.operands));
    }
    const std::vector<Kernel> factors =
        node.type->name == "product" ? node.operands : std::vector{kernel};
    const auto own = std::ranges::find_if(factors, is_multiple);
    const bool is_new = own == factors.end();
    found.multiples.push_back(
        is_new ? next
               : std::transform_reduce(factors.begin(), own, next, std::plus(), all_parameters));
    if (is_new) {
        found.added.push_back(next++);
    }
    next += all_parameters(kernel);
    return is_new ? 1.0 * kernel : kernel;
}

} // namespace

WeightedTerms weigh_terms(const Kernel& kernel) {
    WeightedTerms result{kernel};
    Index next = 0;
    result.kernel = weigh(kernel, next, result);
    return result;
}

} // namespace mercer::detail
