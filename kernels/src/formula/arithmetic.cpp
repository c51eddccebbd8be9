#include "formula/expression.hpp"

#include <algorithm>
#include <cmath>

namespace mercer::detail::arithmetic {
namespace {

/// Past this, a whole exponent is taken as any other.
constexpr double highest_degree = 1000;

bool is(const Term& term, const Operation& operation) { return term->operation == &operation; }
bool is_literal(const Term& term) { return term->kind == Term::Kind::constant; }
bool is_scaled(const Term& term) {
    return is(term, operations::multiply) || is(term, operations::divide);
}

/// The term `distance` gives. It is one object, since a fold's quantities have slots of their own.
const Term& euclidean() {
    static const Term term = math::sqrt(Term::quantity(Expression::d2));
    return term;
}
bool is_distance(const Term& term) { return term.operator->() == euclidean().operator->(); }
bool has_distance_factor(const Term& term) {
    return is_distance(term) ||
           (is_scaled(term) && std::ranges::any_of(term->operands, has_distance_factor));
}

Term squared(const Term& term) {
    if (!has_distance_factor(term)) {
        return apply(operations::power, {term, 2});
    }
    return is_distance(term)
               ? term->operands[0]
               : apply(*term->operation, {squared(term->operands[0]), squared(term->operands[1])});
}

/// Parameters count as positive. In a fold, a difference of the features holds x, whose slot is
/// that of `dot`, or a negative factor.
bool may_be_negative(const Term& term) {
    switch (term->kind) {
    case Term::Kind::constant:
        return term->value < 0;
    case Term::Kind::parameter:
        return false;
    case Term::Kind::quantity:
        return term->slot == Expression::dot || term->slot >= Expression::first_fold;
    case Term::Kind::operation:
        break;
    }
    if (is(term, operations::add) || is_scaled(term)) {
        return std::ranges::any_of(term->operands, may_be_negative);
    }
    return !(is(term, operations::exp) || is(term, operations::sqrt) || is(term, operations::abs) ||
             (is(term, operations::power) && std::fmod(term->operands[1]->value, 2) == 0));
}

/// For a difference, or a multiple of one: the size of what cancels in it.
std::optional<Term> cancelled_size(const Term& term) {
    const bool is_difference = is(term, operations::add) && may_be_negative(term);
    if (!is_difference && !is_scaled(term)) {
        return {};
    }
    const Term& a = term->operands[0];
    const Term& b = term->operands[1];
    const std::optional<Term> in_a = cancelled_size(a);
    const std::optional<Term> in_b =
        is(term, operations::divide) ? std::nullopt : cancelled_size(b);
    if (!in_a && !in_b) {
        return is_difference ? std::optional(a) : std::nullopt;
    }
    const auto size = [](const Term& own) { return Term(operations::abs, {own}); };
    return Term(*term->operation, {size(in_a.value_or(a)), size(in_b.value_or(b))});
}

/// The argument of a root, which is 0 on equal samples but for rounding.
Term snapped(const Term& term) {
    const std::optional<Term> size = cancelled_size(term);
    return size ? Term(operations::snap_to_zero, {term, *size}) : term;
}

} // namespace

Term distance() { return euclidean(); }

Term apply(const Operation& operation, std::vector<Term> operands) {
    if (std::ranges::all_of(operands, is_literal)) {
        return operation.value(operands.front()->value, operands.back()->value);
    }
    if (&operation == &operations::sqrt || &operation == &operations::real_power) {
        operands[0] = snapped(operands[0]);
    } else if (&operation == &operations::asin || &operation == &operations::acos) {
        operands[0] = Term(operations::snap_to_one, {operands[0]});
    }
    return {operation, std::move(operands)};
}

Term multiply(const Term& a, const Term& b) {
    const bool is_square =
        is_distance(b) && is(a, operations::multiply) && is_distance(a->operands[1]);
    if (is_square || (is_distance(a) && is_distance(b))) {
        return (is_square ? a->operands[0] : Term(1)) * squared(b);
    }
    return apply(operations::multiply, {a, b});
}

Term power(const Term& base, const Term& exponent) {
    const double degree = exponent->value;
    if (!is_literal(exponent) || is_literal(base) || degree != std::floor(degree) ||
        std::abs(degree) > highest_degree) {
        if (is_literal(exponent) && degree == 0.5) {
            return apply(operations::sqrt, {base});
        }
        return has_distance_factor(base)
                   ? apply(operations::real_power, {squared(base), multiply(0.5, exponent)})
                   : apply(operations::real_power, {base, exponent});
    }
    const auto whole = static_cast<Index>(std::abs(degree));
    const Term raised = whole % 2 == 0 && has_distance_factor(base)
                            ? math::power(squared(base), whole / 2)
                            : math::power(base, whole);
    return degree < 0 ? 1.0 / raised : raised;
}

} // namespace mercer::detail::arithmetic
