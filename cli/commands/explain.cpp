// The command that measures how much a model leans on each column.

#include "commands/commands.hpp"
#include "commands/explain_rows.hpp"
#include "input/inputs.hpp"
#include "output/scores.hpp"
#include "plot/figures.hpp"
#include "watch.hpp"

#include <mercer/algorithms/importance.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/io/model_file.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

/// The names of a table's input columns, in the order of their importances. It lists each one's
/// features in `options`.
std::vector<std::string> list_columns(const Encoder& encoder, ShuffledImportanceOptions& options) {
    std::vector<std::string> names;
    for (const auto& [name, features] : encoder.features_by_column()) {
        names.push_back(name);
        options.columns.push_back(features);
    }
    std::ranges::copy(encoder.names({Role::text}), std::back_inserter(names));
    return names;
}

Status explain(const Flags& flags) {
    const bool is_by_row = flags.has("rows") || flags.has("row");
    for (const std::string flag : {"metric", "repeats"}) {
        if (is_by_row && flags.has(flag)) {
            fail<OptionError>("--{} is for shuffling, so it does not go with --rows or --row",
                              flag);
        }
    }
    if (is_by_row) {
        return explain_rows(flags);
    }
    for (const std::string flag : {"background", "permutations", "keep", "output"}) {
        if (flags.has(flag)) {
            fail<OptionError>("--{} is given, but goes only with --rows or --row", flag);
        }
    }
    ShuffledImportanceOptions options{.metric = chosen_metric(flags)};
    options.repeats = flags.whole("repeats").value_or(options.repeats);
    if (flags.has("plot")) {
        check_output(flags, "plot");
    }
    const Model model = load(flags.required("MODEL"));
    const Input data = read_for_model(flags, flags.required("DATA"), model);
    std::ranges::for_each(data.warnings, [&](const std::string& warning) { warn(flags, warning); });
    const Indices known = data.targets.known_rows();
    const Targets targets = data.targets.subset(known).scored_by(model);
    const std::optional<Encoder> encoder = data.encoder ? data.encoder : Encoder::of(model);
    std::vector<std::string> names =
        encoder ? list_columns(*encoder, options) : std::vector<std::string>();
    const auto found = ShuffledImportance::of(model, data.samples.subset(known), targets, options,
                                              Watch(flags).control());

    std::vector<plot::Bar> bars;
    for (std::size_t c = 0; c < found.falls.size(); ++c) {
        bars.push_back({c < names.size() ? names[c] : fmt::format("feature_{}", c + 1),
                        found.falls[c], found.deviations[c]});
    }
    std::ranges::stable_sort(bars, std::greater(), &plot::Bar::value);
    if (flags.has("plot")) {
        write_atomically(flags.required("plot"), {plot::importance_figure(bars, found.metric)});
    }
    Report falls;
    Report deviations;
    Report::Grid grid{{{"column", "importance", "sd"}}};
    for (const plot::Bar& bar : bars) {
        falls.add(bar.name, bar.value);
        deviations.add(bar.name, bar.deviation);
        grid.rows.push_back(
            {bar.name, fmt::format("{:.4g}", bar.value), fmt::format("{:.2g}", bar.deviation)});
    }
    Report report;
    report.add("samples", std::ssize(known));
    report.add("metric", std::string(to_string(found.metric)));
    report.add("score", found.score);
    report.add("importance", Report::Object{{falls}, false});
    report.add("importance_sd", Report::Object{{deviations}, false});
    report.add("how much worse the score is with each column shuffled", grid);
    if (flags.has("json")) {
        report.add("warnings", data.warnings);
    }
    report.print(flags);
    return success;
}

} // namespace

Command explain_command() {
    return {
        "explain",
        "Measure how much each column matters to a model, or to each prediction.",
        {"MODEL", "DATA"},
        joined({{metric_flag("(default accuracy or rmse)"),
                 {"repeats", "N", "how often to shuffle each column (default 5)"},
                 {"plot", "FILE", "draw the result, as SVG"},
                 {"rows", nullptr,
                  "write what each column adds to each row's prediction: its Shapley value"},
                 {"row", "N", "the same for one row, numbered from 1"},
                 {"background", "FILE",
                  "the rows to compare with, up to 1,000 (default: 50 of DATA's)"},
                 {"permutations", "N",
                  "orders of the columns to draw, where values are sampled (default 200)"},
                 {"keep", "COLUMNS", "columns of a table to copy to the output"},
                 {"output,o", "FILE", "the file for the rows' values (default: standard output)"}},
                input_flags(false)}),
        explain};
}

} // namespace mercer::cli
