// Checking and printing a kernel's arguments.

#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>
#include <fmt/ranges.h>

#include <algorithm>

namespace mercer::detail {

namespace {

bool is_whole(double v) { return v >= 0 && v < 0x1p31 && v == std::floor(v); }
bool is_positive(double v) { return v > 0 && std::isfinite(v); }
bool is_finite(double v) { return std::isfinite(v); }

bool is_number(const Argument& argument, bool (*holds)(double)) {
    const auto* number = std::get_if<double>(&argument);
    return number != nullptr && holds(*number);
}

bool is_list(const Argument& argument, bool (*holds)(double)) {
    const auto* list = std::get_if<Numbers>(&argument);
    return list != nullptr && !list->empty() && std::ranges::all_of(*list, holds);
}

bool is_matrix(const Argument& argument, bool must_be_square) {
    const auto* rows = std::get_if<std::vector<Numbers>>(&argument);
    return rows != nullptr && !rows->empty() && !rows->front().empty() &&
           std::ranges::all_of(*rows, [&](const Numbers& row) {
               return row.size() == (must_be_square ? rows->size() : rows->front().size()) &&
                      std::ranges::all_of(row, is_finite);
           });
}

/// The text form must be able to put each in one kind of quotes.
bool are_column_names(const Argument& argument) {
    const auto* names = std::get_if<ColumnNames>(&argument);
    return names != nullptr && !names->empty() &&
           std::ranges::none_of(*names, [](const std::string& name) {
               return name.find('"') != std::string::npos && name.find('\'') != std::string::npos;
           });
}

/// Whether it may be given as "median" or "neighbours".
bool is_width(const ParameterSpec& spec) {
    if (spec.rule == Rule::declared) {
        return false;
    }
    return spec.rule == Rule::sigma || spec.rule == Rule::measured || spec.unit == Unit::length ||
           spec.unit == Unit::per_square_length || spec.unit == Unit::per_length;
}

/// What the argument should have been, or nothing if it is fine.
std::string_view complaint(Rule rule, const Argument& argument) {
    const auto unless = [](bool fine, std::string_view text) { return fine ? "" : text; };
    switch (rule) {
    case Rule::number:
    case Rule::declared:
        return unless(is_number(argument, is_finite), "a finite number");
    case Rule::gamma:
        if (argument == Argument("scale")) {
            return "";
        }
        [[fallthrough]];
    case Rule::sigma:
    case Rule::measured:
        return unless(argument.index() == 0 || is_number(argument, is_positive),
                      "a finite number above 0");
    case Rule::positive:
        return unless(is_number(argument, is_positive), "a finite number above 0");
    case Rule::whole:
        return unless(is_number(argument, is_whole), "a whole number, 0 or more");
    case Rule::counting:
        return unless(is_number(argument, is_whole) && is_number(argument, is_positive),
                      "a whole number, 1 or more");
    case Rule::name: {
        const auto* name = std::get_if<std::string>(&argument);
        return unless(
            name != nullptr && !name->empty() &&
                std::ranges::all_of(*name, [](char c) { return c >= ' ' && c <= '~' && c != '"'; }),
            "a name in printable ASCII, with no double quote");
    }
    case Rule::positions:
        return unless(is_list(argument, is_whole) || are_column_names(argument),
                      "a list of whole numbers, such as [0, 2], or of a table's columns");
    case Rule::scales:
        return unless(argument.index() == 0 || is_list(argument, is_positive),
                      "a list of numbers above 0, such as [1, 0.5]");
    case Rule::list:
        return unless(argument.index() == 0 || is_list(argument, is_finite), "a list of numbers");
    case Rule::rows:
    case Rule::projection:
        return unless(is_matrix(argument, false),
                      "a finite matrix with a row for each feature, such as [[2], [1]]");
    case Rule::matrix:
        break;
    }
    return unless(is_matrix(argument, true), "a square matrix, such as [[2, 1], [1, 2]]");
}

} // namespace

const Argument& KernelNode::argument(std::string_view name) const {
    const auto spec = std::ranges::find(type->parameters, name, &ParameterSpec::name);
    return arguments.at(spec - type->parameters.begin());
}

Kernel make_kernel(const KernelType& type, std::vector<Argument> arguments,
                   std::vector<Kernel> operands, std::shared_ptr<const UserFunction> callable) {
    arguments.resize(type.parameters.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const ParameterSpec& spec = type.parameters[i];
        if (arguments[i].index() == 0) {
            arguments[i] = spec.preset;
        }
        const bool is_median = arguments[i] == Argument("median") && is_width(spec);
        const bool is_by_neighbours =
            arguments[i] == Argument("neighbours") && is_width(spec) && spec.rule != Rule::measured;
        if (is_median && spec.rule == Rule::measured) { // its default is one already
            arguments[i] = {};
        }
        if (const std::string_view rule = complaint(spec.rule, arguments[i]);
            !rule.empty() && !is_median && !is_by_neighbours) {
            fail<OptionError>("{}: {} is {:.60}, but must be {}", type.name, spec.name,
                              format_argument(arguments[i]), rule);
        }
        if (spec.rule == Rule::sigma && arguments[i].index() != 0) {
            Argument& gamma = arguments[i - 1];
            if (gamma.index() != 0) {
                fail<OptionError>("{}: gamma and sigma are both given, but only one may be",
                                  type.name);
            }
            gamma = std::exchange(arguments[i], {});
            if (double* const number = std::get_if<double>(&gamma)) {
                *number = 1 / (2 * *number * *number);
                require_positive("gamma, 1/(2 sigma^2),", *number);
            }
        }
    }

    auto node = std::make_shared<KernelNode>(
        KernelNode{&type, std::move(arguments), std::move(operands), std::move(callable)});
    for (const Kernel& operand : node->operands) {
        node->depth = std::max(node->depth, impl(operand).depth + 1);
        node->terms += type.compilations * impl(operand).terms;
    }
    if (node->depth > max_kernel_depth || node->terms > max_kernel_terms) {
        fail<OptionError>("the kernel is {} deep with {} terms, but the limits are {} and {}",
                          node->depth, node->terms, max_kernel_depth, max_kernel_terms);
    }
    if (type.check != nullptr) {
        type.check(*node);
    }
    return Access::wrap<Kernel>(std::move(node));
}

bool any_part(const Kernel& kernel, bool (*test)(const KernelType&)) {
    return test(*impl(kernel).type) ||
           std::ranges::any_of(impl(kernel).operands,
                               [&](const Kernel& operand) { return any_part(operand, test); });
}

Form core_form(const Kernel& kernel) {
    return impl(kernel).type->form == Form::rescaling ? core_form(impl(kernel).operands[0])
                                                      : impl(kernel).type->form;
}

std::vector<Kernel> user_kernels(const Kernel& kernel) {
    std::vector<Kernel> found;
    for (const Kernel& operand : impl(kernel).operands) {
        std::ranges::copy(user_kernels(operand), std::back_inserter(found));
    }
    if (impl(kernel).type->has_callable) {
        found.push_back(kernel);
    }
    return found;
}

std::string identity_of(const Kernel& kernel) {
    std::string key = kernel.text();
    for (const Kernel& part : user_kernels(kernel)) {
        key += fmt::format(" #{}", impl(part).callable->identity);
    }
    return key;
}

Numbers entries_of(const Argument& argument) {
    if (const auto* number = std::get_if<double>(&argument)) {
        return {*number};
    }
    if (const auto* list = std::get_if<Numbers>(&argument)) {
        return *list;
    }
    const arma::mat matrix = to_matrix(argument);
    return {matrix.begin(), matrix.end()};
}

Argument to_argument(const arma::mat& matrix) {
    std::vector<Numbers> rows;
    for (arma::uword i = 0; i < matrix.n_rows; ++i) {
        rows.emplace_back(matrix.begin_row(i), matrix.end_row(i));
    }
    return rows;
}

arma::mat to_matrix(const Argument& argument) {
    const auto& rows = std::get<std::vector<Numbers>>(argument);
    arma::mat matrix(rows.size(), rows.front().size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        matrix.row(i) = arma::rowvec(rows[i]);
    }
    return matrix;
}

std::string brief_text(const Kernel& kernel) {
    constexpr std::size_t longest_list = 40;
    std::string text;
    std::size_t list_start = 0;
    int depth = 0;
    for (const char letter : kernel.text()) {
        if (letter == '[' && depth++ == 0) {
            list_start = text.size();
        }
        text += letter;
        if (letter == ']' && --depth == 0 && text.size() - list_start > longest_list) {
            text.replace(list_start, std::string::npos, "[...]");
        }
    }
    return text;
}

std::string format_argument(const Argument& argument) {
    return std::visit(
        []<typename T>(const T& value) -> std::string {
            if constexpr (std::is_same_v<T, std::monostate>) {
                return "missing";
            } else if constexpr (std::is_same_v<T, std::string>) {
                return fmt::format("\"{}\"", value);
            } else if constexpr (std::is_same_v<T, ColumnNames>) {
                ColumnNames quoted;
                for (const std::string& name : value) {
                    const char mark = name.find('"') == std::string::npos ? '"' : '\'';
                    quoted.push_back(mark + name + mark);
                }
                return fmt::format("[{}]", fmt::join(quoted, ", "));
            } else {
                return fmt::format("{}", value); // the shortest digits that read back exactly
            }
        },
        argument);
}

std::string format_call(const KernelNode& node) {
    std::vector<std::string> parts;
    for (const Kernel& operand : node.operands) {
        parts.push_back(operand.text());
    }
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
        if (node.arguments[i].index() != 0) {
            parts.push_back(fmt::format("{}={}", node.type->parameters[i].name,
                                        format_argument(node.arguments[i])));
        }
    }
    return fmt::format("{}({})", node.type->name, fmt::join(parts, ", "));
}

} // namespace mercer::detail
