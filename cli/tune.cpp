#include "commands.hpp"
#include "job.hpp"
#include "learning.hpp"
#include "plot/figures.hpp"
#include "watch.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

/// A new axis starts at each `name=`.
std::vector<Axis> chosen_grid(const Flags& flags) {
    std::vector<std::string> items;
    boost::split(items, flags.text("grid").value_or(""), boost::is_any_of(",; \n"));
    std::erase(items, "");
    std::vector<Axis> grid;
    for (const std::string& item : items) {
        const std::size_t sign = item.find('=');
        if (sign != std::string::npos) {
            grid.push_back({boost::to_lower_copy(item.substr(0, sign)), {}});
        } else if (grid.empty()) {
            fail<OptionError>(
                "--grid starts with '{}', but must name what it varies, as in c=1,10,100", item);
        }
        std::ranges::copy(parse_values("grid", item.substr(sign + 1)),
                          std::back_inserter(grid.back().values));
    }
    return grid;
}

TuneOptions tune_options(const Flags& flags) {
    TuneOptions options{.grid = chosen_grid(flags), .outer_folds = flags.whole("outer-folds")};
    options.folds = flags.whole("folds").value_or(options.folds);
    options.repeats = flags.whole("repeats").value_or(options.repeats);
    if (flags.has("metric")) {
        options.metric = metric_named(boost::replace_all_copy(flags.required("metric"), "-", "_"));
    }
    if (flags.has("learn")) {
        options.learn = learning_options(flags);
    }
    for (const char* name : {"c", "nu", "lambda", "epsilon", "noise"}) {
        if (flags.has(name) && std::ranges::count(options.grid, name, &Axis::name) > 0) {
            fail<OptionError>("--{0} is given, but the grid varies {0}", name);
        }
        if (flags.has(name)) {
            options.fixed.emplace_back(name);
        }
    }
    if (flags.has("lambda-path") || chosen_algorithm(flags).targets == TargetKind::none) {
        fail<OptionError>(
            "tune needs an algorithm with targets, and takes its lambdas from --grid");
    }
    return options;
}

Report parameters_of(const TuneResult& result, const Candidate& candidate) {
    Report report;
    for (std::size_t a = 0; a < result.grid.size(); ++a) {
        report.add(result.grid[a].name, candidate.values[a]);
    }
    return report;
}

void add_findings(const TuneResult& result, Report& report) {
    const Candidate& best = result.candidates[result.best];
    report.add("metric", std::string(to_string(result.metric)));
    report.add("best_parameters", Report::Object{{parameters_of(result, best)}});
    report.add("best_score", best.score);
    report.add("fold_scores", best.fold_scores);
    if (!result.outer_scores.empty()) {
        report.add("nested_score", arma::mean(arma::vec(result.outer_scores)));
        report.add("outer_scores", result.outer_scores);
    }
    std::vector<Report> rows;
    for (const Candidate& candidate : result.candidates) {
        Report& row = rows.emplace_back();
        row.add("parameters", Report::Object{{parameters_of(result, candidate)}});
        row.add("score", candidate.score);
        row.add("fold_scores", candidate.fold_scores);
    }
    report.add("candidates", rows);
}

Status run_tune(const Flags& flags) {
    TuneOptions options = tune_options(flags);
    if (flags.has("plot")) {
        check_output(flags, "plot");
    }
    Job job(flags, false);
    const Input& data = job.views[0];
    options.weights = job.weights;
    if (data.encoder) {
        options.encode = [&](IndexSpan training) -> Encoded {
            const TableData& table = impl(*data.table);
            const Encoder encoder(table, data.encoder->roles(), training);
            const Samples samples = encoder.encode(table, sequence(table.width()), nullptr);
            return {samples, arranged_kernel(flags, job.kernels[0], samples, encoder)};
        };
    }
    if (flags.has("rank") || flags.has("rank-error") || flags.has("repair")) {
        options.transform = [&](const Gram& gram, const Control& control) {
            return job.transform(gram, control);
        };
    }
    const Targets targets = job.targets();
    std::optional<Watch> watch(flags);
    const TuneResult result =
        tune_among(flags.peers() ? *flags.peers() : *Peers::alone(), job.learner(targets),
                   arranged_kernel(flags, job.kernels[0], data.samples, data.encoder), data.samples,
                   targets, options, watch->control());
    const double seconds = watch->seconds();
    watch.reset();
    for (const std::string& warning : result.warnings) {
        warn(flags, warning);
        job.warnings.push_back(warning);
    }
    add_findings(result, job.findings);
    job.learned = result.learned;
    if (flags.has("plot") && flags.is_leader()) {
        write_atomically(flags.required("plot"), {plot::grid_figure(result)});
    }
    return job.finish(result.model, seconds);
}

} // namespace

Command tune_command() {
    return {
        "tune",
        "Search a grid by cross-validation, and save the best model.",
        {"DATA"},
        joined(
            {{{"grid", "AXES",
               "such as 'c=1,10,100 gamma=2^-5:2^3:5'; LOW:HIGH:COUNT is evenly spaced in the "
               "logarithm (default: C, nu or lambda, and the kernel's width)"},
              {"folds", "N", "the folds of each cross-validation (default 5)"},
              {"repeats", "N", "how often to shuffle and repeat it (default 1)"},
              {"outer-folds", "N", "also score the whole search, by nested cross-validation"},
              {"metric", "NAME",
               "accuracy, balanced_accuracy, auc, log_loss, rmse or r2 (default accuracy or rmse)"},
              {"plot", "FILE", "draw the grid's scores, as SVG"}},
             Job::all_flags()}),
        run_tune};
}

} // namespace mercer::cli
