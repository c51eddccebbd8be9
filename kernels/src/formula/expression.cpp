// sum     = product {("+" | "-") product}
// product = signed {("*" | "/") signed}
// signed  = ("+" | "-") signed | primary [("^" | "**") signed]
// primary = number | name | function "(" sum ["," sum] ")" | "(" sum ")"

#include "formula/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>

namespace mercer::detail {
namespace {

constexpr std::array<std::string_view, 5> quantity_names = {"dot", "d2", "l1", "xx", "zz"};
constexpr std::array<std::string_view, 6> other_names = {"d", "x", "z", "pi", "sum", "prod"};
constexpr std::array formula_functions = {
    &operations::exp,  &operations::log, &operations::log1p, &operations::sqrt, &operations::abs,
    &operations::sin,  &operations::cos, &operations::asin,  &operations::acos, &operations::atan,
    &operations::tanh, &operations::min, &operations::max};

std::vector<std::string_view> reserved_names() {
    std::vector<std::string_view> names(quantity_names.begin(), quantity_names.end());
    names.insert(names.end(), other_names.begin(), other_names.end());
    std::ranges::transform(formula_functions, std::back_inserter(names), &Operation::name);
    return names;
}

class ExpressionParser {
public:
    ExpressionParser(Scanner& in, const std::vector<std::string>& parameters)
        : in_(in), parameters_(parameters), is_used_(parameters.size()) {}

    Expression whole() && {
        const std::size_t start = in_.position();
        if (in_.rest().size() > max_formula_characters) {
            in_.fail_at(start, fmt::format("the formula has {} characters, but the limit is {}",
                                           in_.rest().size(), max_formula_characters));
        }
        for (const std::string& name : parameters_) {
            if (std::ranges::count(reserved_names(), name) > 0) {
                in_.fail_at(start, fmt::format("a parameter is named '{}', which has a meaning of "
                                               "its own in a formula",
                                               name));
            }
        }
        const Term term = sum();
        if (!in_.at_end()) {
            in_.fail_expecting("an operator or the end of the formula");
        }
        if (const auto unused = std::find(is_used_.begin(), is_used_.end(), false);
            unused != is_used_.end()) {
            in_.fail_at(start, fmt::format("'{}' has a value, but the formula does not use it",
                                           parameters_[unused - is_used_.begin()]));
        }
        return {share_subterms(term), std::move(folds_)};
    }

private:
    static Term negated(const Term& term) { return arithmetic::multiply(-1, term); }

    Term sum() {
        Term result = product();
        for (bool adds = in_.take('+'); adds || in_.take('-'); adds = in_.take('+')) {
            const Term next = product();
            result = arithmetic::apply(operations::add, {result, adds ? next : negated(next)});
        }
        return result;
    }

    Term product() {
        Term result = signed_power();
        for (bool multiplies = in_.take('*'); multiplies || in_.take('/');
             multiplies = in_.take('*')) {
            const Term next = signed_power();
            result = multiplies ? arithmetic::multiply(result, next)
                                : arithmetic::apply(operations::divide, {result, next});
        }
        return result;
    }

    Term signed_power() {
        if (++depth_ > max_formula_depth) {
            in_.fail_at(in_.position(),
                        fmt::format("the nesting is deeper than {}", max_formula_depth));
        }
        Term result = in_.take('-')   ? negated(signed_power())
                      : in_.take('+') ? signed_power()
                                      : primary();
        if (in_.take('^') || in_.take("**")) {
            result = arithmetic::power(result, signed_power());
        }
        --depth_;
        return result;
    }

    Term primary() {
        if (in_.take('(')) {
            Term inner = sum();
            in_.expect(')');
            return inner;
        }
        if (in_.at_number()) {
            return in_.number();
        }
        const std::size_t start = in_.position();
        const std::string name = in_.word("a number, a name or '('");
        if (name == "sum" || name == "prod") {
            return fold(name == "prod", start);
        }
        const auto* const function = std::ranges::find(formula_functions, name, &Operation::name);
        return function != formula_functions.end() ? call(**function) : variable(name, start);
    }

    Term call(const Operation& function) {
        in_.expect('(');
        std::vector<Term> operands = {sum()};
        if (function.arrays == 2) {
            in_.expect(',');
            operands.push_back(sum());
        }
        in_.expect(')');
        return arithmetic::apply(function, std::move(operands));
    }

    Term fold(bool is_product, std::size_t start) {
        if (is_in_fold_) {
            in_.fail_at(start, "one sum or prod over the features cannot hold another");
        }
        in_.expect('(');
        is_in_fold_ = true;
        folds_.push_back({share_subterms(sum()), is_product});
        is_in_fold_ = false;
        in_.expect(')');
        return Term::quantity(Expression::first_fold + std::ssize(folds_) - 1);
    }

    Term variable(const std::string& name, std::size_t start) {
        if (name == "pi") {
            return std::numbers::pi;
        }
        if (const auto found = std::ranges::find(parameters_, name); found != parameters_.end()) {
            is_used_[found - parameters_.begin()] = true;
            return Term::parameter(found - parameters_.begin());
        }
        if (name == "x" || name == "z") {
            if (!is_in_fold_) {
                in_.fail_at(start, fmt::format("{} is one feature of a sample, so it must be "
                                               "inside sum() or prod()",
                                               name));
            }
            return Term::quantity(name == "x" ? FeatureFold::x : FeatureFold::z);
        }
        const auto* const quantity = std::ranges::find(quantity_names, name);
        if (quantity == quantity_names.end() && name != "d") {
            std::vector<std::string_view> names(parameters_.begin(), parameters_.end());
            std::ranges::copy(reserved_names(), std::back_inserter(names));
            in_.fail_at(start, fmt::format("'{0:.40}' is unknown. A parameter needs a value, as in "
                                           "{0:.40}=1{1}",
                                           name, name.size() > 2 ? suggestion(name, names) : ""));
        }
        if (is_in_fold_) {
            in_.fail_at(start, fmt::format("{} is of whole samples, but sum() and prod() see one "
                                           "feature of each, x and z",
                                           name));
        }
        return name == "d" ? arithmetic::distance()
                           : Term::quantity(quantity - quantity_names.begin());
    }

    Scanner& in_;
    const std::vector<std::string>& parameters_;
    std::vector<bool> is_used_;
    std::vector<FeatureFold> folds_;
    bool is_in_fold_ = false;
    Index depth_ = 0;
};

} // namespace

Expression parse_expression(Scanner& in, const std::vector<std::string>& parameters) {
    return ExpressionParser(in, parameters).whole();
}

} // namespace mercer::detail
