// Building terms, and the walks over them that read the table of operations.

#include <mercer/detail/formula/term.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

namespace mercer::detail {
namespace {

bool is_constant(const Term& term, double value) {
    return term->kind == Term::Kind::constant && term->value == value;
}

} // namespace

Term::Term(double constant) : Term(Node{.kind = Kind::constant, .value = constant}) {}

Term::Term(const Operation& operation, std::vector<Term> operands)
    : Term(
          Node{.kind = Kind::operation, .operation = &operation, .operands = std::move(operands)}) {
}

Term Term::sum(const Term& a, const Term& b) {
    return is_constant(a, 0) ? b : is_constant(b, 0) ? a : Term(operations::add, {a, b});
}

Term Term::product(const Term& a, const Term& b) {
    return is_constant(a, 1) || is_constant(b, 0)   ? b
           : is_constant(b, 1) || is_constant(a, 0) ? a
                                                    : Term(operations::multiply, {a, b});
}

Term Term::quotient(const Term& a, const Term& b) {
    return is_constant(a, 0) || is_constant(b, 1) ? a : Term(operations::divide, {a, b});
}

double evaluate(const Term& term, std::span<const double> quantities,
                std::span<const double> parameters) {
    const auto value_of = [&](const Term& own, const std::vector<double>& operands) {
        switch (own->kind) {
        case Term::Kind::constant:
            return own->value;
        case Term::Kind::parameter:
            return parameters[own->slot];
        case Term::Kind::quantity:
            return quantities[own->slot];
        case Term::Kind::operation:
            break;
        }
        return own->operation->value(operands.front(), operands.back());
    };
    std::map<const Term::Node*, double> done;
    return fold_term(term, value_of, done);
}

Term differentiate(const Term& term, const Term& variable) {
    const auto chain_rule = [&](const Term& own, const std::vector<Term>& inner) {
        Term total = own->kind == variable->kind && own->slot == variable->slot ? 1 : 0;
        for (Index k = 0; k < std::ssize(inner); ++k) {
            if (!is_constant(inner[k], 0)) {
                total = total + own->operation->derivative(own, k) * inner[k];
            }
        }
        return total;
    };
    std::map<const Term::Node*, Term> done;
    return fold_term(term, chain_rule, done);
}

Term substitute(const Term& term, const std::function<Term(Index)>& quantity,
                const std::function<Term(Index)>& parameter) {
    const auto rebuild = [&](const Term& own, const std::vector<Term>& operands) {
        return own->kind == Term::Kind::quantity    ? quantity(own->slot)
               : own->kind == Term::Kind::parameter ? parameter(own->slot)
               : operands.empty()                   ? own
                                                    : Term(*own->operation, operands);
    };
    std::map<const Term::Node*, Term> done;
    return fold_term(term, rebuild, done);
}

Term share_subterms(const Term& term) {
    using Key = std::tuple<Term::Kind, std::uint64_t, Index, const Operation*,
                           std::vector<const Term::Node*>>;
    std::map<Key, Term> known;
    const auto intern = [&](const Term& own, const std::vector<Term>& operands) {
        std::vector<const Term::Node*> nodes(operands.size());
        std::ranges::transform(operands, nodes.begin(), &Term::operator->);
        const Key key = {own->kind, std::bit_cast<std::uint64_t>(own->value), own->slot,
                         own->operation, nodes};
        return known.try_emplace(key, operands.empty() ? own : Term(*own->operation, operands))
            .first->second;
    };
    std::map<const Term::Node*, Term> done;
    return fold_term(term, intern, done);
}

bool has_domain(const Term& term) {
    const auto count = [](const Term& own, const std::vector<int>& operands) {
        return !operands.empty() && own->operation->has_domain ? 1
               : operands.empty()                              ? 0
                                                               : std::ranges::max(operands);
    };
    std::map<const Term::Node*, int> done;
    return fold_term(term, count, done) > 0;
}

double reach_of(const Term& term, std::span<const double> parameters, double largest,
                double negligible) {
    const auto is_negligible = [&](double low, double high) {
        const auto range = [&](const Term& own, const std::vector<Interval>& operands) {
            if (own->kind == Term::Kind::quantity) {
                return Interval{low, high, 0};
            }
            if (operands.empty()) {
                const double value = evaluate(own, {}, parameters);
                return Interval{value, value, 0};
            }
            const Interval result = own->operation->bound(operands.front(), operands.back());
            return Interval{result.low, result.high, 0};
        };
        std::map<const Term::Node*, Interval> done;
        const Interval values = fold_term(term, range, done);
        return values.low >= -negligible && values.high <= negligible;
    };
    // Intervals overstate a term with two uses of the quantity, unless they are short. So it walks
    // down from the top in steps that shorten when one fails.
    double reach = largest;
    for (double ratio = 2; ratio > 1.005 && reach > 1e-30 * largest;) {
        if (std::isfinite(reach) && is_negligible(reach / ratio, reach)) {
            reach /= ratio;
        } else {
            ratio = std::sqrt(ratio);
        }
    }
    return reach < largest ? reach : std::numeric_limits<double>::infinity();
}

GeneratedSource generate_source(const std::vector<Term>& terms,
                                std::span<const double> parameters) {
    /// A variable, or a number if it has no name.
    struct Operand {
        std::string name;
        double number = 0;
    };
    GeneratedSource result;
    const auto text_of = [&](const Operand& operand) {
        if (!operand.name.empty()) {
            return operand.name;
        }
        result.numbers.push_back(operand.number);
        return fmt::format("p[{}]", result.numbers.size() - 1);
    };
    std::map<const Term::Node*, Operand> done;
    const auto write = [&](const Term& own, const std::vector<Operand>& operands) -> Operand {
        if (own->kind == Term::Kind::quantity) {
            return {fmt::format("q[{}]", own->slot)};
        }
        if (own->kind != Term::Kind::operation) {
            return {{}, evaluate(own, {}, parameters)};
        }
        const Operation& operation = *own->operation;
        if (std::ranges::all_of(operands, &std::string::empty, &Operand::name)) {
            return {{}, operation.value(operands.front().number, operands.back().number)};
        }
        const std::string first = text_of(operands.front());
        const std::string second = operation.arrays == 2
                                       ? text_of(operands.back())
                                       : std::to_string(static_cast<Index>(operands.back().number));
        const std::string variable = fmt::format("t{}", done.size());
        result.text += fmt::format("const real {} = {};\n", variable,
                                   fmt::format(fmt::runtime(operation.source), first, second));
        return {variable};
    };
    for (std::size_t k = 0; k < terms.size(); ++k) {
        const std::string value = text_of(fold_term(terms[k], write, done));
        result.text += fmt::format("values[{}] = {};\n", k, value);
    }
    return result;
}

} // namespace mercer::detail
