#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <algorithm>

namespace mercer {

namespace detail {

namespace {

Term build_restricted(KernelNode& k, const Builder& x) {
    if (std::holds_alternative<ColumnNames>(k.arguments[0])) {
        fail("the kernel is on the columns {}, but only a table's have names: number them from 0",
             format_argument(k.arguments[0]));
    }
    const auto& numbers = k.get<Numbers>("columns");
    const Indices columns(numbers.begin(), numbers.end());
    if (const Index width = Vectors(x.samples()).width(); std::ranges::max(columns) >= width) {
        fail("the kernel is on column {}, but the samples have {} columns, numbered from 0",
             std::ranges::max(columns), width);
    }
    return x.viewed({columns, Numbers(columns.size()), Numbers(columns.size(), 1)})
        .compile(k.operands[0]);
}

void add_restricted_frequency(const KernelNode& k, std::span<double> omega, Generator& random,
                              const Run& run) {
    const auto& columns = k.get<Numbers>("columns");
    std::vector<double> own(columns.size());
    add_frequency(k.operands[0], own, random, run);
    for (std::size_t j = 0; j < columns.size(); ++j) {
        omega[static_cast<Index>(columns[j])] += own[j];
    }
}

/// `rbf(gamma=1, on=[0, 2])` where the operand is a plain call.
std::string format_restricted(const KernelNode& k) {
    if (impl(k.operands[0]).type->format != nullptr) {
        return format_call(k);
    }
    std::string text = k.operands[0].text();
    text.pop_back();
    return fmt::format("{}{}on={})", text, text.ends_with('(') ? "" : ", ",
                       format_argument(k.arguments[0]));
}

} // namespace

const KernelType& types::on() {
    static const KernelType type{
        .name = "on",
        .formula = "k on those columns, named or numbered from 0; any kernel also takes on=[...]",
        .parameters = {{"columns", Rule::positions}},
        .operands = 1,
        .build = build_restricted,
        .spectral_law = {add_restricted_frequency},
        .format = format_restricted,
    };
    return type;
}

} // namespace detail

Kernel on(const Kernel& kernel, const std::vector<Index>& columns) {
    return make_kernel(detail::types::on(), {detail::Numbers(columns.begin(), columns.end())},
                       {kernel});
}

Kernel on_columns(const Kernel& kernel, const std::vector<std::string>& names) {
    return make_kernel(detail::types::on(), {names}, {kernel});
}

} // namespace mercer
