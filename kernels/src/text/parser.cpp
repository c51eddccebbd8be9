// sum     = product {"+" product}
// product = factor {"*" factor}
// factor  = number | primary ["^" number]
// primary = "(" sum ")" | name ["(" [sum ","] {name "=" argument ","} ")"]
//         | "formula(" quoted {"," name "=" number} ")"

#include "formula/expression.hpp"
#include "text/scanner.hpp"
#include "types.hpp"

#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/text.hpp>

#include <algorithm>
#include <map>

namespace mercer {

namespace detail {

namespace {

class Parser {
public:
    Parser(std::string_view text, std::span<const Kernel> known) : in_(text), known_(known) {}

    Kernel whole() {
        Kernel kernel = sum();
        if (!in_.at_end()) {
            in_.fail_expecting("'+', '*' or the end");
        }
        return kernel;
    }

private:
    /// Runs `make`, and points its complaint at `position`.
    template <typename Make> Kernel at(std::size_t position, const Make& make) const {
        try {
            return make();
        } catch (const OptionError& error) {
            in_.fail_at(position, error.what());
        }
    }

    Kernel sum() {
        if (++depth_ > max_kernel_depth) {
            in_.fail_at(in_.position(),
                        fmt::format("the nesting is deeper than {}", max_kernel_depth));
        }
        Kernel result = product();
        while (in_.take('+')) {
            const std::size_t start = in_.position();
            const Kernel next = product();
            result = at(start, [&] { return result + next; });
        }
        --depth_;
        return result;
    }

    Kernel product() {
        const std::size_t start = in_.position();
        std::optional<Kernel> result;
        std::optional<double> factor; // numbers that have met no kernel yet
        do {
            const std::size_t here = in_.position();
            if (in_.at_number()) {
                const double number = in_.number();
                if (number <= 0) {
                    in_.fail_at(here, fmt::format("the factor is {}, but must be above 0", number));
                }
                factor = factor.value_or(1) * number;
            } else {
                const Kernel next = power();
                result = at(here, [&] { return result ? *result * next : next; });
            }
            if (result && factor) {
                result = at(here, [&] { return *std::exchange(factor, {}) * *result; });
            }
        } while (in_.take('*'));
        return result ? *result : at(start, [&] { return constant(*factor); });
    }

    Kernel power() {
        Kernel base = primary();
        if (!in_.take('^')) {
            return base;
        }
        const std::size_t start = in_.position();
        const double exponent = in_.number();
        return at(start, [&] { return pow(base, exponent); });
    }

    Kernel primary() {
        if (in_.take('(')) {
            Kernel inner = sum();
            in_.expect(')');
            return inner;
        }
        const std::size_t start = in_.position();
        const KernelType& type = type_named(in_.word("a kernel"), start);
        if (&type == &types::formula()) {
            return formula_call(start);
        }
        // Every kernel also takes `on`, as a short way to write on(kernel, columns=…).
        KernelNode call{&type, std::vector<Argument>(type.parameters.size() + 1), {}, nullptr};
        const auto find_callable = [&] {
            if (type.has_callable && !call.callable) { // which may have parameters of its own
                const Kernel known = at(start, [&] { return known_use(type, call.arguments[0]); });
                call.type = impl(known).type;
                call.callable = impl(known).callable;
                call.arguments.insert(call.arguments.end() - 1,
                                      call.type->parameters.size() - type.parameters.size(),
                                      Argument());
            }
        };
        const auto read_parameter = [&] {
            parameter(*call.type, call.arguments);
            if (call.arguments[0].index() != 0) {
                find_callable();
            }
        };
        if (type.operands > 0) {
            in_.expect('(');
            call.operands.push_back(sum());
            while (in_.take(',')) {
                read_parameter();
            }
            in_.expect(')');
        } else if (in_.take('(') && !in_.take(')')) {
            do {
                read_parameter();
            } while (in_.take(','));
            in_.expect(')');
        }
        find_callable();
        return at(start, [&] {
            const Argument columns = call.arguments.back();
            const Kernel kernel = make_kernel(*call.type, std::move(call.arguments),
                                              std::move(call.operands), call.callable);
            return columns.index() == 0 ? kernel : make_kernel(types::on(), {columns}, {kernel});
        });
    }

    Kernel formula_call(std::size_t start) {
        in_.expect('(');
        Scanner expression = in_.quoted("a formula in quotes, such as 'exp(-g * d2)'");
        NamedValues parameters;
        Argument columns;
        while (in_.take(',')) {
            const std::string name = in_.word("name=value");
            in_.expect('=');
            if (name == "on" && columns.index() == 0) {
                columns = in_.columns();
            } else {
                parameters.emplace_back(name, in_.number());
            }
        }
        in_.expect(')');
        const Kernel kernel = make_formula(expression, parameters);
        return columns.index() == 0
                   ? kernel
                   : at(start, [&] { return make_kernel(types::on(), {columns}, {kernel}); });
    }

    /// Where a known kernel has several functions of one name, the text's uses take them in order.
    Kernel known_use(const KernelType& type, const Argument& name) {
        const std::size_t use = uses_[{type.name, format_argument(name)}]++;
        for (const Kernel& kernel : known_) {
            std::vector<Kernel> parts = user_kernels(kernel);
            std::erase_if(parts, [&](const Kernel& part) {
                return impl(part).type->name != type.name || impl(part).arguments[0] != name;
            });
            if (!parts.empty()) {
                return parts[use % parts.size()];
            }
        }
        fail<OptionError>(
            "{} needs the user's function named {:.60}, which only a program can give: "
            "pass it to parse_kernel, or in a Registry to load",
            type.name, format_argument(name));
    }

    const KernelType& type_named(const std::string& name, std::size_t start) const {
        std::vector<std::string_view> names;
        for (const KernelType* type : kernel_table()) {
            if (type->name == name) {
                return *type;
            }
            names.push_back(type->name);
        }
        in_.fail_at(start,
                    fmt::format("there is no kernel '{:.40}'{}", name, suggestion(name, names)));
    }

    void parameter(const KernelType& type, std::vector<Argument>& arguments) {
        const std::size_t start = in_.position();
        const std::string name = in_.word(
            in_.at_number() ? "name=value (and decimals take a point, not a comma)" : "name=value");
        std::vector<std::string_view> names;
        for (const ParameterSpec& spec : type.parameters) {
            names.push_back(spec.name);
        }
        names.emplace_back("on");
        const std::size_t index = std::ranges::find(names, name) - names.begin();
        if (index == names.size()) {
            in_.fail_at(start, fmt::format("{} has no parameter '{:.40}'{}", type.name, name,
                                           suggestion(name, names)));
        }
        if (arguments[index].index() != 0) {
            in_.fail_at(start, fmt::format("{} is given twice", name));
        }
        in_.expect('=');
        const bool takes_columns = name == "on" || type.parameters[index].rule == Rule::positions;
        arguments[index] = takes_columns ? in_.columns() : in_.argument();
    }

    Scanner in_;
    std::span<const Kernel> known_;
    std::map<std::pair<std::string_view, std::string>, std::size_t> uses_; ///< By rule and name.
    Index depth_ = 0;
};

} // namespace

} // namespace detail

Kernel parse_kernel(std::string_view text, std::span<const Kernel> known) {
    return detail::Parser(text, known).whole();
}

} // namespace mercer
