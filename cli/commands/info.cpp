#include "commands/commands.hpp"
#include "input/inputs.hpp"
#include "output/scores.hpp"
#include "training/learning.hpp"

#include <mercer/algorithms/cca.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/io.hpp>

namespace mercer::cli {

namespace {

Report::Value reported(const auto& fact) { return fact; }

Report::Value reported(const arma::mat& matrix) {
    std::vector<std::vector<double>> rows;
    matrix.each_row([&](const arma::rowvec& row) { rows.push_back(detail::to_vector(row)); });
    return rows;
}

/// For a linear kernel: each function's weight on each feature, in the file's own units.
void add_weights(const Model& model, Report& report) {
    using namespace detail;
    const Expansion& functions = model.expansion();
    const Index features = functions.basis().features();
    if (core_form(model.kernel()) != Form::linear ||
        algorithm_of(model).output == Output::clusters || !algorithm_of(model).takes_gram ||
        features == 0 || features * functions.outputs() > 1'000'000) {
        return;
    }
    const arma::mat weights = functions.linear_weights();
    const arma::mat intercepts =
        functions(Samples::rows(arma::mat(1, features, arma::fill::zeros)));
    const auto encoder = Encoder::of(model);
    const std::vector<std::string> names =
        encoder ? encoder->feature_names() : std::vector<std::string>();
    const auto value_of = [](const arma::rowvec& row) {
        return row.n_elem == 1 ? Report::Value(row[0]) : to_vector(row);
    };
    Report by_name;
    Report::Grid grid;
    if (algorithm_of(model).output == Output::classes) {
        report.add("functions", decision_columns(model));
    }
    for (arma::uword j = 0; j < weights.n_rows; ++j) {
        grid.rows.push_back({j < names.size() ? names[j] : fmt::format("feature_{}", j + 1)});
        by_name.add(grid.rows.back().front(), value_of(weights.row(j)));
        for (arma::uword o = 0; o < weights.n_cols; ++o) {
            grid.rows.back().push_back(fmt::format("{:.7g}", weights(j, o)));
        }
    }
    report.add("intercept", value_of(intercepts));
    report.add("weights", Report::Object{{by_name}, false});
    if (weights.n_rows <= 1000 && weights.n_cols <= 15) { // only the JSON has more
        report.add("weights", grid);
    }
}

} // namespace

Report describe(const Model& model) {
    using detail::Role;
    Report report;
    report.add("algorithm", std::string(model.algorithm()));
    if (const TargetKind kind = detail::algorithm_of(model).targets; kind != TargetKind::none) {
        report.add("task", kind == TargetKind::classes ? std::string("classes") : "quantity");
    }
    // An automatic model's has thousands of numbers.
    const std::string kernel = detail::short_text(model.kernel());
    report.add("kernel", Report::Abridged{kernel, detail::algorithm_of(model).chooses_kernel
                                                      ? detail::title_text(model.kernel())
                                                      : kernel});
    if (const Index features = model.expansion().basis().features(); features > 0) {
        report.add("features", features);
    }
    if (const auto encoder = detail::Encoder::of(model)) {
        Report roles;
        for (const Role role : {Role::target, Role::number, Role::category, Role::text, Role::date,
                                Role::id, Role::ignored}) {
            roles.add(std::string(to_string(role)), encoder->names({role}));
        }
        report.add("columns", Report::Object{{roles}, false});
    }
    const detail::Algorithm& algorithm = detail::algorithm_of(model);
    if (!model.classes().empty() && algorithm.output != detail::Output::clusters) {
        std::vector<std::string> names;
        for (const Label label : model.classes()) {
            names.push_back(model.label_name(label));
        }
        report.add("classes", names);
    }
    if (algorithm.takes_second_view) {
        report.add("kernel2", detail::short_text(CcaModel(model).second_expansion().kernel()));
    }
    for (const auto& [name, fact] : algorithm.describe(model)) {
        report.add(name, std::visit([](const auto& own) { return reported(own); }, fact));
    }
    if (const detail::NamedScores scores = detail::held_out_scores(model); !scores.empty()) {
        Report held_out;
        for (const auto& [name, value] : scores) {
            held_out.add(name,
                         name == "samples" ? Report::Value(static_cast<Index>(value)) : value);
        }
        report.add("held_out", Report::Object{{held_out}});
    }
    if (const auto columns = detail::column_relevance(model); !columns.empty()) {
        Report relevance;
        for (const auto& [name, value] : columns) {
            relevance.add(name, value);
        }
        report.add("relevance", Report::Object{{relevance}, columns.size() <= 100});
    }
    const Summary& summary = model.summary();
    if (summary.approximation_error) {
        report.add("rank", model.expansion().basis().size());
        report.add("approximation_error", *summary.approximation_error);
    }
    if (summary.stop_reason == StopReason::unchecked) { // so nothing is known of the rest
        report.add("converged", false);
        report.add("stop_reason", std::string(to_string(summary.stop_reason)));
        return report;
    }
    report.add("converged", summary.converged);
    report.add("stop_reason", std::string(to_string(summary.stop_reason)));
    report.add("objective", summary.objective);
    report.add("gap", summary.gap);
    report.add("iterations", summary.iterations);
    report.add("method", summary.method);
    return report;
}

Command info_command() {
    return {"info", "Describe a saved model.", {"MODEL"}, {}, [](const Flags& flags) {
                const Model model = load(flags.required("MODEL"));
                Report report = describe(model);
                if (const auto columns = input_columns(model); !columns.empty()) {
                    report.add("input_columns", columns);
                }
                add_weights(model, report);
                report.add("warnings", model.summary().warnings);
                report.print(flags);
                return success;
            }};
}

} // namespace mercer::cli
