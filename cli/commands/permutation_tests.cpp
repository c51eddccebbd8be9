// The commands that test whether two files differ in law, or depend on each other.

#include "commands/commands.hpp"
#include "input/data_source.hpp"
#include "input/pairing.hpp"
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
    return read_training(flags, flags.required(operand),
                         {.kernels = {kernel}, .is_main = operand == "A"});
}

Gram gram_of(const Flags& flags, const Kernel& kernel, const Input& input, const Watch& watch) {
    return {input.view().arranged(input.usual_kernel.value_or(kernel), chosen_scaling(flags)),
            input.samples, watch.control()};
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
        if (is_input(roles[j])) {
            require(first, j, second, in_second);
        }
    }
    for (Index j = 0; j < second.width(); ++j) {
        require(second, j, first, in_first);
    }
}

/// Two tables become one before anything is taken from the data, such as a median or the
/// categories. The second's columns are matched to the first's as a model's would be.
Input pooled_tables(const Flags& flags, const Input& first, const TableData& second) {
    const TableData& own = impl(*first.table);
    const std::vector<Role> roles = first.encoder->roles();
    if (own.has_header && second.has_header) {
        require_same_columns(own, roles, second);
    }
    const Indices places = first.encoder->locate(second);
    for (Index j = 0; j < own.width() && own.width() <= 200; ++j) {
        const auto warning = column_warning(own, j, roles[j]);
        // A column that is constant in one file may still differ from the other's.
        if (warning && (!is_constant(own, j) || (is_constant(second, places[j]) &&
                                                 own.at(0, j) == second.at(0, places[j])))) {
            warn(flags, *warning);
        }
    }
    std::vector<std::optional<DateOrder>> orders;
    std::ranges::transform(first.columns->columns, std::back_inserter(orders),
                           &TypedColumn::date_order);
    const auto both = std::make_shared<TypedColumns>(*first.columns);
    both->append({second, roles, places, orders, Run::serial()});
    const DataView pooled = DataView{first.samples, first.encoder, both}.encoded_by(
        sequence(both->size), Run::serial());
    return {.samples = pooled.samples, .encoder = pooled.encoder};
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
    if (first.table) { // its columns are judged once both files are read
        first.warnings = impl(*first.table).warnings;
    }
    first.show(flags);
    const DataSource source(flags, flags.required("B"), kernel, false);
    Input pooled = first;
    if (first.encoder && source.is_table()) {
        const Table second = source.read_table(first.encoder->input_names());
        std::ranges::for_each(impl(second).warnings,
                              [&](const std::string& warning) { warn(flags, warning); });
        pooled = pooled_tables(flags, first, impl(second));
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
