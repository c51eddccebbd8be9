#include "commands.hpp"
#include "inputs.hpp"
#include "learning.hpp"

#include <mercer/algorithms/cca.hpp>
#include <mercer/detail/dense.hpp>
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

} // namespace

Report describe(const Model& model) {
    using detail::Role;
    Report report;
    report.add("algorithm", std::string(model.algorithm()));
    report.add("kernel", detail::short_text(model.kernel()));
    if (const Index features = model.expansion().basis().features(); features > 0) {
        report.add("features", features);
    }
    if (const auto encoder = detail::Encoder::of(model)) {
        Report roles;
        for (const Role role :
             {Role::target, Role::number, Role::category, Role::text, Role::ignored}) {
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
    if (const auto columns = column_relevance(model); !columns.empty()) {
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
                report.add("warnings", model.summary().warnings);
                report.print(flags);
                return success;
            }};
}

} // namespace mercer::cli
