#include "rules/spread.hpp"
#include "types.hpp"

#include <mercer/detail/kernel_origin.hpp>

namespace mercer::detail {
namespace {

/// Centring makes sparse samples dense.
constexpr Index most_sparse_features = 256;

bool is_sum(const KernelNode& node) { return node.type->name == "sum"; }

bool is_polynomial(const KernelType& type) { return &type == &types::polynomial(); }

/// Whether a move of the origin leaves it the same functions. In a product, a linear kernel's
/// origin is where the other factor is switched off, so that is part of the model.
bool may_move(const Kernel& kernel, bool is_added) {
    const KernelNode& node = impl(kernel);
    if (node.type->form == Form::linear) {
        return is_added;
    }
    if (is_polynomial(*node.type)) {
        return node.number("coef0") > 0;
    }
    const bool stays_added = is_added && (is_sum(node) || node.type->form == Form::rescaling ||
                                          node.type == &types::on());
    const bool is_shift_invariant =
        node.type->spectral_law.add_frequency != nullptr || node.type == &types::on();
    return is_shift_invariant && !node.type->is_scaling &&
           std::ranges::all_of(node.operands,
                               [&](const Kernel& own) { return may_move(own, stays_added); });
}

bool is_movable_term(const Kernel& term) {
    const auto is_dot_product = [](const KernelType& type) {
        return type.form == Form::linear || is_polynomial(type);
    };
    return any_part(term, is_dot_product) && may_move(term, true);
}

std::vector<Kernel> movable_terms(const Kernel& kernel) {
    if (!is_sum(impl(kernel))) {
        return is_movable_term(kernel) ? std::vector{kernel} : std::vector<Kernel>();
    }
    std::vector<Kernel> terms;
    for (const Kernel& operand : impl(kernel).operands) {
        std::ranges::copy(movable_terms(operand), std::back_inserter(terms));
    }
    return terms;
}

Kernel moved(const Kernel& kernel, const Numbers& origin) {
    KernelNode node = impl(kernel);
    if (is_sum(node)) {
        for (Kernel& operand : node.operands) {
            operand = moved(operand, origin);
        }
        return make_kernel(*node.type, std::move(node.arguments), std::move(node.operands));
    }
    return is_movable_term(kernel) ? make_kernel(types::standardize(),
                                                 {{}, origin, Numbers(origin.size(), 1)}, {kernel})
                                   : kernel;
}

} // namespace

bool has_movable_origin(const Kernel& kernel) { return !movable_terms(kernel).empty(); }

bool moves_without_effect(const Kernel& kernel) {
    return std::ranges::none_of(movable_terms(kernel), [](const Kernel& term) {
        return any_part(term, [](const KernelType& type) { return is_polynomial(type); });
    });
}

Kernel with_origin_at_mean(const Kernel& kernel, const Samples& samples) {
    const bool is_narrow =
        samples.kind() == Samples::Kind::sparse && samples.features() <= most_sparse_features;
    if ((samples.kind() != Samples::Kind::dense && !is_narrow) || samples.features() == 0) {
        return kernel;
    }
    const arma::vec means =
        measure_deviations(Vectors(samples), *Peers::alone(), Run::serial()).centres;
    return moved(kernel, {means.begin(), means.end()});
}

} // namespace mercer::detail
