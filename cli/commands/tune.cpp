#include "commands/commands.hpp"
#include "output/csv.hpp"
#include "output/scores.hpp"
#include "plot/figures.hpp"
#include "training/fold_flags.hpp"
#include "training/job.hpp"
#include "training/learning.hpp"
#include "watch.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string.hpp>
#include <mercer/kernels/text.hpp>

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

/// At least one.
std::vector<Kernel> searched_kernels(const Flags& flags) {
    std::vector<std::string> texts;
    boost::split(texts, flags.text("kernel").value_or("rbf"), boost::is_any_of(";"));
    std::vector<Kernel> kernels;
    for (const std::string& text : texts) {
        kernels.push_back(parse_kernel(text));
    }
    return kernels;
}

TuneOptions tune_options(const Flags& flags) {
    TuneOptions options{.grid = chosen_grid(flags), .metric = chosen_metric(flags)};
    choose_folds(flags, options);
    for (const char* name : {"c", "nu", "lambda", "epsilon", "noise"}) {
        if (flags.has(name) && std::ranges::count(options.grid, name, &Axis::name) > 0) {
            fail<OptionError>("--{0} is given, but the grid varies {0}", name);
        }
        if (flags.has(name)) {
            options.fixed.emplace_back(name);
        }
    }
    options.fixed.emplace_back("epsilon"); // the command's default follows the targets already
    if (const Algorithm* named = named_algorithm(flags);
        flags.has("lambda-path") || (named != nullptr && named->targets == TargetKind::none)) {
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
        row.add("given_up", candidate.is_given_up);
    }
    report.add("candidates", rows);
}

void add_kernel_scores(const std::vector<Kernel>& kernels, const TuneResult& result,
                       Report& report) {
    std::vector<Report> rows(kernels.size());
    Report::Grid grid;
    for (std::size_t k = 0; k < kernels.size(); ++k) {
        rows[k].add("kernel", short_text(kernels[k]));
        rows[k].add("score", result.kernel_scores[k]);
        grid.rows.push_back(
            {short_text(kernels[k]), fmt::format("{:.7g}", result.kernel_scores[k])});
    }
    report.add("kernel_scores", rows);
    report.add("kernel_scores", grid);
}

/// Rows are numbered from 1 among the file's data, and so are the folds.
std::string held_out_csv(const HeldOutPredictions& held_out, const Input& data,
                         const Targets& targets) {
    std::vector<Column> columns = {{"row"}, {"fold"}, {"target"}, {"prediction"}};
    const auto add = [](Column& column, const Targets& values, Index i) {
        if (const auto* const labels = std::get_if<Labels>(&values)) {
            const Label label = labels->values()[i];
            column.texts.push_back(labels->names().empty() ? std::to_string(label)
                                                           : labels->names()[label]);
        } else {
            column.numbers.push_back(std::get<std::vector<double>>(values)[i]);
        }
    };
    for (Index k = 0; const Index row : held_out.rows) {
        columns[0].texts.push_back(std::to_string((data.kept ? data.kept->first[row] : row) + 1));
        columns[1].texts.push_back(std::to_string(held_out.folds[k] + 1));
        add(columns[2], targets, row);
        add(columns[3], held_out.values, k++);
    }
    return to_csv(columns, std::ssize(held_out.rows));
}

Status run_tune(const Flags& flags) {
    TuneOptions options = tune_options(flags);
    for (const char* output : {"plot", "predictions"}) {
        if (flags.has(output)) {
            check_output(flags, output);
        }
    }
    std::vector<Kernel> kernels = searched_kernels(flags);
    Job job(flags, kernels, Job::Purpose::search);
    kernels[0] = job.pipeline.kernels[0];
    options.rivals.assign(kernels.begin() + 1, kernels.end());
    const Input& data = job.views[0];
    read_folds(flags, data, options);
    const Targets targets = job.pipeline.targets();
    std::optional<Watch> watch(flags);
    const TuneResult result = job.pipeline.tune(options, watch->control(), {},
                                                flags.peers() ? *flags.peers() : *Peers::alone());
    const double seconds = watch->seconds();
    watch.reset();
    std::ranges::for_each(result.warnings, job.pipeline.warn);
    add_findings(result, job.findings);
    if (kernels.size() > 1) {
        add_kernel_scores(kernels, result, job.findings);
    }
    if (result.breakdown) {
        const auto* const labels = std::get_if<Labels>(&targets);
        add_breakdown(*result.breakdown,
                      labels != nullptr ? labels->names() : std::vector<std::string>(),
                      job.findings);
    }
    if (flags.has("predictions") && !result.held_out) {
        warn(flags, "no predictions are written, since every candidate's did not fit in --memory");
    } else if (flags.has("predictions") && flags.is_leader()) {
        write_atomically(flags.required("predictions"),
                         {held_out_csv(*result.held_out, data, targets)});
    }
    if (flags.has("plot") && flags.is_leader()) {
        write_atomically(flags.required("plot"), {plot::grid_figure(result)});
    }
    return job.finish(result.model, result.learned, seconds);
}

} // namespace

Command tune_command() {
    std::vector<Flag> shared = Job::all_flags();
    Flag& kernel = *std::ranges::find(shared, std::string_view("kernel"), &Flag::name);
    kernel = {"kernel", "KERNELS", kernel.help + ". Give it more than once to compare kernels."};
    std::ranges::find(shared, std::string_view("algorithm"), &Flag::name)->help = fmt::format(
        "{} (default svc or svr). With --help, it shows that algorithm's own flags.",
        algorithms_that([](const Algorithm& own) { return own.targets != TargetKind::none; }));
    const std::vector<Flag> search = {
        {"grid", "AXES",
         "such as 'c=1,10,100 gamma=2^-5:2^3:5'; LOW:HIGH:COUNT is evenly spaced in the "
         "logarithm (default: C, nu or lambda, and the kernel's width)"},
        metric_flag("(default accuracy or rmse)"),
        {"predictions", "FILE", "write each row's out-of-fold prediction, as CSV"},
        {"plot", "FILE", "draw the grid's scores, as SVG"}};
    return {"tune",
            "Search a grid by cross-validation, and save the best model.",
            {"DATA"},
            joined({shared, under("The search", search), under("The folds", fold_flags())}),
            run_tune};
}

} // namespace mercer::cli
