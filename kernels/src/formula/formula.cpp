#include "formula/expression.hpp"
#include "types.hpp"
#include "user/declared.hpp"

#include <mercer/detail/samples/vectors.hpp>
#include <mercer/kernels/formula.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

namespace mercer {
namespace detail {
namespace {

struct UserFormula : UserFunction {
    Expression expression;
    DeclaredType declared;
};

Term build_formula(KernelNode& k, const Builder& x) {
    const Expression& expression = static_cast<const UserFormula&>(*k.callable).expression;
    std::vector<Term> parameters;
    for (const ParameterSpec& spec : std::span(k.type->parameters).subspan(1)) {
        parameters.push_back(x.parameter(spec.name));
    }
    const auto parameter = [&](Index slot) { return parameters[slot]; };
    const auto quantity = [&](Index slot) {
        switch (slot) {
        case Expression::dot:
            return x.dot();
        case Expression::d2:
            return x.squared_distance();
        case Expression::l1:
            return x.distance(Pairing::minimum);
        case Expression::xx:
            return x.on_diagonal(x.dot(), Side::columns);
        case Expression::zz:
            return x.on_diagonal(x.dot(), Side::rows);
        default:
            const FeatureFold& fold = expression.folds[slot - Expression::first_fold];
            return x.over_features(
                {substitute(fold.term, Term::quantity, parameter), fold.is_product});
        }
    };
    return substitute(expression.term, quantity, parameter);
}

std::string format_formula(const KernelNode& k) {
    std::string text = fmt::format("formula('{}'", std::get<std::string>(k.arguments[0]));
    for (std::size_t i = 1; i < k.arguments.size(); ++i) {
        text += fmt::format(", {}={}", k.type->parameters[i].name, format_argument(k.arguments[i]));
    }
    return text + ")";
}

} // namespace

const KernelType& types::formula() {
    static const KernelType type{
        .name = "formula",
        .formula = "your own, of dot, d, d2, l1, xx, zz, and sum() or prod() over x and z: "
                   "formula('exp(-g * d^q)', g=0.5, q=1.5)",
        .parameters = {{"expression", Rule::name}},
        .build = build_formula,
        .is_valid = [](const KernelNode&) { return false; },
        .format = format_formula,
    };
    return type;
}

Kernel make_formula(Scanner& in, const NamedValues& parameters) {
    std::vector<std::string> names;
    std::vector<Argument> arguments(1);
    for (const auto& [name, value] : parameters) {
        names.push_back(boost::to_lower_copy(name)); // as the text form reads them
        arguments.emplace_back(value);
    }
    std::string text(in.rest());
    std::ranges::replace_if(text, [](char c) { return c == '\t' || c == '\r' || c == '\n'; }, ' ');
    arguments[0] = text;

    const auto user = std::make_shared<UserFormula>();
    user->declared.declare(types::formula(), names);
    user->expression = parse_expression(in, names);
    const std::vector<Unit> units = units_of_parameters(user->expression, std::ssize(names));
    for (std::size_t k = 0; k < units.size(); ++k) {
        user->declared.type.parameters[k + 1].unit = units[k];
    }
    return make_kernel(user->declared.type, std::move(arguments), {}, user);
}

} // namespace detail

Kernel formula(std::string_view expression,
               const std::vector<std::pair<std::string, double>>& parameters) {
    detail::Scanner in(expression);
    return detail::make_formula(in, parameters);
}

} // namespace mercer
