#include "commands/commands.hpp"
#include "plot/figures.hpp"
#include "watch.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/spectrum.hpp>

namespace mercer::cli {

namespace {

std::string meaning(const MercerReport& found) {
    if (found.verdict == Verdict::asymmetric) {
        return "not a kernel: k(x, z) - k(z, x) is the witness value on the witness rows (numbered "
               "from 0)";
    }
    if (found.verdict == Verdict::indefinite) {
        return "not a Mercer kernel: a'Ka is the witness value, for the witness coefficients a on "
               "the "
               "witness rows (numbered from 0)";
    }
    const std::string standing =
        found.valid_by_construction ? "valid by construction" : "not refuted on these samples";
    return found.rank
               ? standing
               : standing + "; the matrix is too large for --memory, so it was only searched";
}

Status check(const Flags& flags) {
    const Kernel kernel = chosen_kernel(flags);
    if (flags.has("plot")) {
        check_output(flags, "plot");
    }
    const Input data = read_training(flags, flags.required("DATA"), {{kernel}});
    data.show(flags);
    const Watch watch(flags);
    const Gram gram(data.view().arranged(data.usual_kernel.value_or(kernel), chosen_scaling(flags)),
                    data.samples, watch.control());
    const MercerReport found = check_mercer(gram, watch.control());

    if (flags.has("plot") && found.eigenvalues.empty()) {
        warn(flags, "there is no spectrum to draw, since the matrix is too large for --memory");
    } else if (flags.has("plot")) {
        detail::write_atomically(flags.required("plot"),
                                 {plot::spectrum_figure(found, detail::title_text(gram.kernel()))});
    }

    Report report;
    report.add("kernel", detail::short_text(gram.kernel()));
    report.add("samples", gram.size());
    report.add("verdict", std::string(to_string(found.verdict)));
    report.add("meaning", meaning(found));
    report.add("valid_by_construction", found.valid_by_construction);
    report.add("satisfies_cauchy_schwarz", found.satisfies_cauchy_schwarz);
    report.add("min_eigenvalue", found.min_eigenvalue);
    report.add("max_eigenvalue", found.max_eigenvalue);
    report.add("tolerance", found.tolerance);
    if (found.rank) {
        report.add("rank", *found.rank);
        report.add("condition_number", *found.condition_number);
    }
    if (found.witness) {
        report.add("witness_rows", found.witness->rows);
        report.add("witness_coefficients", found.witness->coefficients);
        report.add("witness_value", found.witness->value);
    }
    report.print(flags);
    return found.witness ? failure : success;
}

} // namespace

Command check_command() {
    std::vector<Flag> reading = input_flags(true);
    reading.front().help = "a table's target, which is left out (default: none)";
    return {"check",
            "Test whether a kernel is a Mercer kernel on some data.",
            {"DATA"},
            joined({{kernel_flag(), {"plot", "FILE", "draw the spectrum, as SVG"}}, reading}),
            check};
}

} // namespace mercer::cli
