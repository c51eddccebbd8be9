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

/// Appends `term` for each of the node's own scales of features.
void add_own_scales(const KernelNode& node, Index term, Indices& scale_terms) {
    if (const auto* scales = node.type == &types::length_scales()
                                 ? std::get_if<Numbers>(&node.arguments[0])
                                 : nullptr) {
        scale_terms.insert(scale_terms.end(), scales->size(), term);
    }
}

void add_all_scales(const Kernel& kernel, Index term, Indices& scale_terms) {
    add_own_scales(impl(kernel), term, scale_terms);
    for (const Kernel& operand : impl(kernel).operands) {
        add_all_scales(operand, term, scale_terms);
    }
}

/// `scale_terms` gets the end of `found.term_of`. `next` is the position of the kernel's first
/// parameter, and moves past its last.
Kernel weigh(const Kernel& kernel, Index& next, WeightedTerms& found, Indices& scale_terms) {
    KernelNode node = impl(kernel);
    if (is_weighed_inside(node)) {
        next += own_parameters(node);
        found.term_of.resize(next, -1);
        add_own_scales(node, -1, scale_terms);
        for (Kernel& operand : node.operands) {
            operand = weigh(operand, next, found, scale_terms);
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
    const Index term = std::ssize(found.multiples) - 1;
    found.term_of.resize(next, term);
    add_all_scales(kernel, term, scale_terms);
    return is_new ? 1.0 * kernel : kernel;
}

} // namespace

WeightedTerms weigh_terms(const Kernel& kernel) {
    WeightedTerms result{kernel};
    Index next = 0;
    Indices scale_terms;
    result.kernel = weigh(kernel, next, result, scale_terms);
    result.term_of.insert(result.term_of.end(), scale_terms.begin(), scale_terms.end());
    result.term_of.resize(flat_parameters(result.kernel).size(), -1);
    return result;
}

} // namespace mercer::detail
