#include "commands/commands.hpp"

#include <mercer/detail/front_end.hpp>

#include <fmt/ranges.h>

namespace mercer::cli {

namespace {

/// Such as `polynomial(degree=3, gamma=1, coef0=1)`.
std::string usage(const detail::KernelType& type) {
    std::vector<std::string> parts(type.operands, "k");
    for (const auto& [name, rule, preset, unit, most] : type.parameters) {
        parts.push_back(fmt::format("{}={}", name,
                                    preset.index() != 0 ? detail::format_argument(preset) : "..."));
    }
    return fmt::format("{}({})", type.name, fmt::join(parts, ", "));
}

Status list_kernels(const Flags& flags) {
    std::vector<Report> rows;
    std::string text;
    for (const detail::KernelType* type : detail::kernel_table()) {
        Report& row = rows.emplace_back();
        row.add("name", std::string(type->name));
        row.add("usage", usage(*type));
        row.add("formula", std::string(type->formula));
        text += fmt::format("{}\n    {}{}\n", usage(*type), type->formula,
                            type->has_callable ? "; in programs only" : "");
    }
    text += "\nCombine them as k1 + k2, k1*k2, 2*k and k^3. A value shown is the default; a gamma "
            "that is\n"
            "left out is 1/(features * variance).\n";
    Report report;
    report.add("kernels", rows);
    write(stdout, flags.has("json") ? report.json() : text);
    return success;
}

} // namespace

Command kernels_command() {
    return {"kernels", "List the kernels and the rules that combine them.", {}, {}, list_kernels};
}

} // namespace mercer::cli
