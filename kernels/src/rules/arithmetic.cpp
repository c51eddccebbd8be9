// The rules that the text form writes as operators.

#include "types.hpp"

#include <mercer/kernels/rules.hpp>

#include <armadillo>
#include <fmt/format.h>

namespace mercer {

namespace detail {

namespace {

constexpr int sum_precedence = 1;
constexpr int product_precedence = 2;
constexpr int power_precedence = 3;

/// In parentheses unless it binds at least as tightly as `least`.
std::string operand_text(const Kernel& operand, int least) {
    return impl(operand).type->precedence >= least ? operand.text()
                                                   : fmt::format("({})", operand.text());
}

std::string join_operands(const KernelNode& k, std::string_view sign) {
    std::string text = operand_text(k.operands.front(), k.type->precedence);
    for (const Kernel& operand : std::span(k.operands).subspan(1)) {
        text.append(sign).append(operand_text(operand, k.type->precedence + 1));
    }
    return text;
}

/// Joins the operands' terms. A long chain is halved, so that the tree stays shallow.
template <typename Join>
Term compile_operands(std::span<Kernel> operands, const Builder& x, const Join& join) {
    if (operands.size() == 1) {
        return x.compile(operands[0]);
    }
    const std::size_t first = operands.size() > 16 ? operands.size() / 2 : operands.size() - 1;
    const Term left = compile_operands(operands.first(first), x, join);
    return join(left, compile_operands(operands.subspan(first), x, join));
}

arma::vec masses_of(const KernelNode& k) {
    arma::vec masses(k.operands.size());
    std::ranges::transform(k.operands, masses.begin(), mass_of);
    return masses;
}

/// A chain such as a + b + c is one node, so its length does not count as depth.
Kernel chain(const KernelType& type, const Kernel& a, const Kernel& b) {
    std::vector<Kernel> operands = impl(a).type == &type ? impl(a).operands : std::vector{a};
    operands.push_back(b);
    return make_kernel(type, {}, std::move(operands));
}

const KernelType& sum_type() {
    static const KernelType type{
        .name = "sum",
        .formula = "k1 + k2",
        .build =
            [](KernelNode& k, const Builder& x) {
                return compile_operands(k.operands, x, std::plus<Term>());
            },
        .spectral_law = {[](const KernelNode& k, std::span<double> omega, Generator& random,
                            const Run& run) {
                             add_frequency(k.operands[random.pick(arma::cumsum(masses_of(k)))],
                                           omega, random, run);
                         },
                         [](const KernelNode& k) { return arma::accu(masses_of(k)); }},
        .format = [](const KernelNode& k) { return join_operands(k, " + "); },
        .precedence = sum_precedence,
    };
    return type;
}

const KernelType& product_type() {
    static const KernelType type{
        .name = "product",
        .formula = "k1 * k2",
        .build =
            [](KernelNode& k, const Builder& x) {
                return compile_operands(k.operands, x, std::multiplies<Term>());
            },
        .spectral_law = {add_operands_frequencies},
        .format = [](const KernelNode& k) { return join_operands(k, "*"); },
        .precedence = product_precedence,
    };
    return type;
}

const KernelType& scale_type() {
    static const KernelType type{
        .name = "scale",
        .formula = "factor * k",
        .parameters = {{"factor", Rule::positive, {}, Unit::multiple}},
        .form = Form::rescaling,
        .build = [](KernelNode& k,
                    const Builder& x) { return x.parameter("factor") * x.compile(k.operands[0]); },
        .spectral_law = {add_operands_frequencies,
                         [](const KernelNode& k) {
                             return k.number("factor") * mass_of(k.operands[0]);
                         }},
        .format =
            [](const KernelNode& k) {
                return format_argument(k.arguments[0]) + "*" +
                       operand_text(k.operands[0], power_precedence);
            },
        .precedence = product_precedence,
    };
    return type;
}

const KernelType& power_type() {
    static const KernelType type{
        .name = "power",
        .formula = "k^exponent",
        .parameters = {{"exponent", Rule::counting}},
        .build =
            [](KernelNode& k, const Builder& x) {
                return math::power(x.compile(k.operands[0]), k.whole("exponent"));
            },
        .spectral_law = {[](const KernelNode& k, std::span<double> omega, Generator& random,
                            const Run& run) {
                             for (Index times = k.whole("exponent"); times > 0; --times) {
                                 add_frequency(k.operands[0], omega, random, run);
                             }
                         },
                         [](const KernelNode& k) {
                             return std::pow(mass_of(k.operands[0]), k.number("exponent"));
                         }},
        .format =
            [](const KernelNode& k) {
                return operand_text(k.operands[0], power_precedence + 1) + "^" +
                       format_argument(k.arguments[0]);
            },
        .precedence = power_precedence,
    };
    return type;
}

} // namespace

} // namespace detail

Kernel operator+(const Kernel& a, const Kernel& b) {
    return detail::chain(detail::sum_type(), a, b);
}

Kernel operator*(const Kernel& a, const Kernel& b) {
    return detail::chain(detail::product_type(), a, b);
}

Kernel operator*(double factor, const Kernel& kernel) {
    return make_kernel(detail::scale_type(), {factor}, {kernel});
}

Kernel operator*(const Kernel& kernel, double factor) { return factor * kernel; }

Kernel pow(const Kernel& kernel, double exponent) {
    return make_kernel(detail::power_type(), {exponent}, {kernel});
}

} // namespace mercer
