// The command that tests whether some columns of a table are independent of others, given a third
// set.

#include "commands/commands.hpp"
#include "input/data_source.hpp"
#include "watch.hpp"

#include <mercer/algorithms/kci.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/vectors.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

constexpr std::array<const char*, 3> variable_flags = {"x", "y", "given"};
using Variables = std::array<Indices, 3>; ///< The columns of each.

Table read_variables(const Flags& flags) {
    std::vector<std::string> expected;
    for (const char* flag : variable_flags) {
        std::vector<std::string> names;
        boost::split(names, flags.text(flag).value_or(""), boost::is_any_of(","));
        std::ranges::copy_if(names, std::back_inserter(expected), [](const std::string& name) {
            return !name.empty() && !is_any_number(name);
        });
    }
    const DataSource source(flags, flags.required("DATA"), rbf(), false);
    if (!source.is_table()) {
        fail("{} is no table, but kci picks a table's columns", source.name());
    }
    return source.read_table(expected);
}

Variables chosen_columns(const Flags& flags, const TableData& table) {
    Variables variables;
    std::vector<const char*> owners(table.width());
    for (std::size_t v = 0; v < variables.size(); ++v) {
        const char* const flag = variable_flags[v];
        variables[v] = flags.has(flag) ? table.select(flags.required(flag)) : Indices();
        for (const Index j : variables[v]) {
            if (owners[j] != nullptr && owners[j] != flag) {
                fail<OptionError>("the column {} is in both --{} and --{}",
                                  in_quotes(table.names[j]), owners[j], flag);
            }
            owners[j] = flag;
        }
    }
    return variables;
}

/// The role that each column has where it is used.
std::vector<Role> roles_in(const Flags& flags, const TableData& table) {
    const Indices named =
        flags.has("categories") ? table.select(flags.required("categories")) : Indices();
    std::vector<Role> roles;
    for (Index j = 0; j < table.width(); ++j) {
        const Role own =
            std::ranges::count(named, j) > 0 ? Role::category : role_as_feature(table, j);
        roles.push_back(own == Role::text ? Role::category : own);
    }
    return roles;
}

/// A gap that was filled in would itself tie the variables together.
TableData without_gaps(TableData table, const Variables& variables,
                       const std::vector<Role>& roles) {
    Indices kept = sequence(table.size());
    for (const Indices& columns : variables) {
        for (const Index j : columns) {
            std::erase_if(kept, [&](Index row) {
                const std::string_view cell = table.at(row, j);
                return roles[j] != Role::category ? is_no_number(cell) : is_missing(cell);
            });
        }
    }
    table.rows = gather(table.rows, kept);
    return table;
}

arma::mat values_of(const Flags& flags, const TableData& table, const Indices& columns,
                    const std::vector<Role>& roles) {
    if (columns.empty()) {
        return {};
    }
    std::vector<Role> used(table.width(), Role::ignored);
    for (const Index j : columns) {
        used[j] = roles[j];
        if (const auto warning = column_warning(table, j, roles[j])) {
            warn(flags, *warning);
        }
    }
    const Run& run = Run::serial();
    const TypedColumns typed(table, used, sequence(table.width()), {}, run);
    return Encoder(typed, used, sequence(table.size()), {.has_extras = false}, run)
        .encode(typed, run)
        .to_matrix();
}

Status run_kci(const Flags& flags) {
    flags.required("x");
    flags.required("y");
    const Table read = read_variables(flags);
    const TableData& whole = impl(read);
    std::ranges::for_each(whole.warnings,
                          [&](const std::string& warning) { warn(flags, warning); });
    const Variables variables = chosen_columns(flags, whole);
    const std::vector<Role> roles = roles_in(flags, whole);
    const TableData table = without_gaps(whole, variables, roles);
    if (table.size() == 0) {
        fail("{}: no row has a value in every column that is tested", table.file);
    }
    if (table.size() < whole.size()) {
        warn(flags, fmt::format("{} rows have a gap in these columns, and are left out",
                                whole.size() - table.size()));
    }
    const KciOptions options{.epsilon = flags.number("epsilon").value_or(KciOptions().epsilon),
                             .rank = flags.whole("rank")};
    const auto values = [&](std::size_t v) { return values_of(flags, table, variables[v], roles); };
    const std::array matrices = {values(0), values(1), values(2)};
    std::optional<Watch> watch(flags);
    const KciResult result = kci(matrices[0], matrices[1], matrices[2], options, watch->control());
    const double seconds = watch->seconds();
    watch.reset();

    Report report;
    for (std::size_t v = 0; v < variables.size(); ++v) {
        report.add(variable_flags[v], gather(table.names, variables[v]));
    }
    report.add("samples", table.size());
    report.add("statistic", result.statistic);
    report.add("p_value", result.p_value);
    report.add("test_seconds", seconds);
    report.print(flags);
    return success;
}

} // namespace

Command kci_command() {
    std::vector<Flag> reading = input_flags(true);
    std::erase_if(reading, [](const Flag& flag) {
        const std::string_view name = flag.name;
        constexpr std::array unused = {"target", "targets", "ignore",    "numbers",
                                       "dates",  "text",    "spellings", "scale"};
        return std::ranges::count(unused, name) > 0;
    });
    return {"kci",
            "Test whether some columns are independent of others, given a third set.",
            {"DATA"},
            joined({{{"x", "COLUMNS", "the first variable, by names or by numbers from 1"},
                     {"y", "COLUMNS", "the second"},
                     {"given", "COLUMNS", "what to hold fixed (default: nothing)"},
                     {"epsilon", "X", "the penalty of the regressions on those (default 0.001)"},
                     {"rank", "N", "their landmarks (default: from the rows and the memory)"}},
                    reading}),
            run_kci};
}

} // namespace mercer::cli
