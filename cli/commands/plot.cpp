#include "commands/commands.hpp"
#include "plot/figures.hpp"
#include "watch.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/io/model_file.hpp>

namespace mercer::cli {
namespace {

Status draw(const Flags& flags) {
    check_output(flags);
    const Model model = load(flags.required("MODEL"));
    if (flags.has("with") && !detail::algorithm_of(model).takes_second_view) {
        detail::fail<OptionError>("--with is given, but a model of {} does not take it",
                                  model.algorithm());
    }
    if (flags.has("effect") && (flags.has("columns") || flags.has("with"))) {
        detail::fail<OptionError>("--effect draws a picture of its own, so it does not go with "
                                  "--columns or --with");
    }
    const Input data = read_for_model(flags, flags.required("DATA"), model);
    std::optional<Input> second;
    if (flags.has("with")) {
        second = read_for_model(flags, flags.required("with"), model, 1);
    }
    std::ranges::for_each(data.warnings, [&](const std::string& warning) { warn(flags, warning); });
    const Watch watch(flags);
    const std::string figure =
        flags.has("effect")
            ? plot::effect_figure(model, data, flags.required("effect"), watch.control())
            : plot::model_figure(model, data, second, flags.text("columns"), watch.control());
    detail::write_atomically(flags.required("output"), {figure});
    Report report;
    report.add("figure", flags.required("output"));
    report.print(flags, stderr);
    return success;
}

} // namespace

Command plot_command() {
    return {"plot",
            "Draw a model with some data, as SVG.",
            {"MODEL", "DATA"},
            joined({{{"output,o", "FILE", "the SVG file to write (required)"},
                     {"columns", "COLUMNS",
                      "two columns to draw classes or clusters on (default: a projection)"},
                     {"effect", "COLUMN", "draw how the prediction changes with this one column"},
                     {"with", "FILE", "the second view; for cca"}},
                    input_flags(false)}),
            draw};
}

} // namespace mercer::cli
