// The commands that test whether two files differ in law, or depend on each other.

#include "commands.hpp"
#include "data_source.hpp"
#include "pairing.hpp"
#include "roles.hpp"
#include "watch.hpp"

#include <mercer/algorithms/dependence.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/text.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

Kernel test_kernel(const Flags& flags, const std::string& name) {
    return parse_kernel(
        flags.text(name).value_or(flags.text("kernel").value_or("rbf(sigma=median)")));
}

TestOptions test_options(const Flags& flags) {
    return {.permutations = flags.whole("permutations").value_or(TestOptions().permutations)};
}

Input read_compared(const Flags& flags, const std::string& operand, const Kernel& kernel) {
    return read_training(flags, flags.required(operand), kernel, TargetKind::none, operand == "A");
}

Gram gram_of(const Flags& flags, const Kernel& kernel, const Input& input, const Watch& watch) {
    return {
        arranged_kernel(flags, input.usual_kernel.value_or(kernel), input.samples, input.encoder),
        input.samples, watch.control()};
}

/// Adds the rows of `table`, whose columns are at `places`, with numbers in one spelling.
void append_rows(const TableData& table, const Indices& places, const std::vector<Role>& roles,
                 std::vector<std::vector<std::string>>& rows) {
    const std::size_t first = rows.size();
    rows.resize(first + table.size(), std::vector<std::string>(roles.size()));
    for (std::size_t j = 0; j < roles.size(); ++j) {
        const std::vector<double> numbers =
            roles[j] == Role::number ? table.numbers(places[j]) : std::vector<double>();
        for (Index row = 0; row < table.size() && roles[j] >= Role::number; ++row) {
            rows[first + row][j] = numbers.empty() ? std::string(table.at(row, places[j]))
                                                   : fmt::format("{}", numbers[row]);
        }
    }
}

/// Every column that is compared must be in both files.
void require_same_columns(const TableData& first, const std::vector<Role>& roles,
                          const TableData& second) {
    const auto require = [](const TableData& from, Index j, const TableData& other,
                            const ColumnIndex& index) {
        if (!from.names[j].empty() && !index.find(from.names[j])) {
            fail("the column {} is in {} but not in {}: put the file that has it first, and leave "
                 "it out with --ignore",
                 in_quotes(from.names[j]), from.file, other.file);
        }
    };
    const ColumnIndex in_first(first);
    const ColumnIndex in_second(second);
    for (Index j = 0; j < first.width(); ++j) {
        if (roles[j] >= Role::number) {
            require(first, j, second, in_second);
        }
    }
    for (Index j = 0; j < second.width(); ++j) {
        require(second, j, first, in_first);
    }
}

/// Medians fill the gaps in a column of numbers, which would hide that one file has more of them.
/// So each column with gaps gets a category that says where they are.
void add_gap_columns(std::vector<std::string>& names, std::vector<Role>& roles,
                     std::vector<std::vector<std::string>>& rows) {
    for (const Index j : with_role(roles, Role::number)) {
        const auto is_gap = [&](const std::vector<std::string>& row) { return is_missing(row[j]); };
        if (std::ranges::any_of(rows, is_gap)) {
            names.push_back(names[j] + " is missing");
            roles.push_back(Role::category);
            for (std::vector<std::string>& row : rows) {
                row.emplace_back(is_gap(row) ? "yes" : "no");
            }
        }
    }
}

/// Two tables become one before anything is taken from the data, such as a median or the
/// categories. The second's columns are matched to the first's as a model's would be.
Input pooled_tables(const Flags& flags, const Kernel& kernel, const Input& first,
                    const TableData& second) {
    const TableData& own = impl(*first.table);
    std::vector<Role> roles = first.encoder->roles();
    if (own.has_header && second.has_header) {
        require_same_columns(own, roles, second);
    }
    std::vector<std::vector<std::string>> rows;
    append_rows(own, sequence(own.width()), roles, rows);
    append_rows(second, first.encoder->locate(second), roles, rows);
    std::vector<std::string> names = own.names;
    if (!keeps_units(kernel)) { // which may hold a number for each feature
        add_gap_columns(names, roles, rows);
    }
    const Table both(names, rows);
    for (Index j = 0; j < own.width() && own.width() <= 200; ++j) {
        if (const auto warning = column_warning(impl(both), j, roles[j])) {
            warn(flags, *warning);
        }
    }
    const Encoder encoder(impl(both), roles, sequence(both.size()));
    return {.samples = encoder.encode(impl(both), sequence(std::ssize(names)), nullptr),
            .encoder = encoder};
}

Status report_test(const Flags& flags, Report report, const PermutationTest& test) {
    report.add("permutations", test_options(flags).permutations);
    report.add("statistic", test.statistic);
    report.add("p_value", test.p_value);
    report.print(flags);
    return success;
}

Status run_mmd(const Flags& flags) {
    const Kernel kernel = test_kernel(flags, "kernel");
    Input first = read_compared(flags, "A", kernel);
    if (first.table) { // a column that is constant here may still differ from the other file's
        first.warnings = impl(*first.table).warnings;
    }
    first.show(flags);
    const DataSource source(flags, flags.required("B"), kernel, false);
    Input pooled = first;
    if (first.encoder && source.is_table()) {
        const Table second =
            source.read_table(first.encoder->names({Role::number, Role::category, Role::text}));
        std::ranges::for_each(impl(second).warnings,
                              [&](const std::string& warning) { warn(flags, warning); });
        pooled = pooled_tables(flags, kernel, first, impl(second));
    } else {
        const Input second = read_compared(flags, "B", kernel);
        second.show(flags);
        pooled.samples = Samples::stack({first.samples, second.samples});
    }
    const Watch watch(flags);
    const Gram gram = gram_of(flags, kernel, pooled, watch);
    Report report;
    report.add("kernel", short_text(gram.kernel()));
    report.add("samples", Indices{first.samples.size(), gram.size() - first.samples.size()});
    return report_test(flags, report,
                       mmd(gram, first.samples.size(), test_options(flags), watch.control()));
}

Status run_hsic(const Flags& flags) {
    const Kernel kernel = test_kernel(flags, "kernel");
    const Kernel other = test_kernel(flags, "kernel2");
    Input a = read_compared(flags, "A", kernel);
    Input b = read_compared(flags, "B", other);
    pair_rows(a, b);
    a.show(flags);
    b.show(flags);
    const Watch watch(flags);
    const Gram first = gram_of(flags, kernel, a, watch);
    const Gram second = gram_of(flags, other, b, watch);
    if (first.size() != second.size()) {
        fail("{} has {} rows and {} has {}, but hsic pairs them row by row; a header over a column "
             "of words needs --header yes",
             flags.required("A"), first.size(), flags.required("B"), second.size());
    }
    Report report;
    report.add("kernel", short_text(first.kernel()));
    report.add("kernel2", short_text(second.kernel()));
    report.add("samples", first.size());
    return report_test(flags, report, hsic(first, second, test_options(flags), watch.control()));
}

std::vector<Flag> test_flags() {
    std::vector<Flag> reading = input_flags(true);
    std::erase_if(reading,
                  [](const Flag& flag) { return flag.name == std::string_view("targets"); });
    reading.front().help = "a table's target, which is left out (default: none)";
    return joined(
        {{{"kernel", "KERNEL", "the kernel (default rbf(sigma=median)); 'mercer kernels' explains"},
          {"permutations", "N", "how many the p-value rests on (default 999)"}},
         reading});
}

} // namespace

Command mmd_command() {
    return {"mmd",
            "Test whether two files' samples come from one distribution.",
            {"A", "B"},
            test_flags(),
            run_mmd};
}

Command hsic_command() {
    return {"hsic",
            "Test whether two files, paired row by row, are independent.",
            {"A", "B"},
            joined({{{"kernel2", "KERNEL", "the kernel for B (default: as for A)"},
                     {"ignore2", "COLUMNS", "columns of B to leave out; --ignore is for A"}},
                    test_flags()}),
            run_hsic};
}

} // namespace mercer::cli
