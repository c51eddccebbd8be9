#include "output/scores.hpp"

#include <mercer/detail/front_end.hpp>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

namespace mercer::cli {
using namespace detail;

Flag metric_flag(std::string_view remark) {
    return {
        "metric", "NAME",
        fmt::format(
            "accuracy, balanced_accuracy, auc, f1, average_precision, log_loss, rmse, mae or r2 {}",
            remark)};
}

std::optional<Metric> chosen_metric(const Flags& flags) {
    if (!flags.has("metric")) {
        return {};
    }
    return metric_named(boost::replace_all_copy(flags.required("metric"), "-", "_"));
}

void add_breakdown(const ScoreBreakdown& breakdown, const std::vector<std::string>& names,
                   Report& report) {
    report.add("baseline", breakdown.baseline);
    if (breakdown.classes.empty() || breakdown.classes.size() > 100) {
        return;
    }
    std::vector<std::string> classes;
    for (const Label label : breakdown.classes) {
        classes.push_back(names.empty() ? std::to_string(label) : names[label]);
    }
    const bool shows_counts = classes.size() <= 30; // more would not fit on a line
    Report recalls;
    Report::Grid grid{{{shows_counts ? "true \\ predicted" : "class"}}};
    for (std::size_t a = 0; a < classes.size(); ++a) {
        recalls.add(classes[a], breakdown.recalls[a]);
        grid.rows.push_back({classes[a]});
        if (shows_counts) {
            grid.rows.front().push_back(classes[a]);
            for (const Index count : breakdown.confusion[a]) {
                grid.rows.back().push_back(std::to_string(count));
            }
        }
        grid.rows.back().push_back(
            std::isnan(breakdown.recalls[a]) ? "" : fmt::format("{:.3f}", breakdown.recalls[a]));
    }
    grid.rows.front().emplace_back("recall");
    report.add("confusion_matrix", breakdown.confusion);
    report.add("recall", Report::Object{{recalls}, false});
    report.add(shows_counts ? "confusion_matrix" : "recall", grid);
}

std::vector<std::string> numbered(std::string_view stem, Index count) {
    std::vector<std::string> names;
    for (Index k = 1; k <= count; ++k) {
        names.push_back(fmt::format("{}{}", stem, k));
    }
    return names;
}

std::vector<std::string> target_names(const Input& data, Index count) {
    const auto names =
        data.encoder ? data.encoder->names({Role::target}) : std::vector<std::string>();
    return std::ssize(names) == count ? names : numbered("", count);
}

std::vector<std::string> target_columns(const std::string& stem, const Input& data, Index count) {
    std::vector<std::string> names = target_names(data, count);
    for (std::string& name : names) {
        name.insert(0, stem + "_");
    }
    return count == 1 ? std::vector{stem} : names;
}

std::vector<std::string> class_columns(std::string_view stem, const Model& model) {
    std::vector<std::string> names;
    for (const Label label : model.classes()) {
        names.push_back(fmt::format("{}{}", stem, model.label_name(label)));
    }
    return names;
}

std::vector<std::string> decision_columns(const Model& model) {
    const std::vector<std::string> classes = class_columns("", model);
    const Algorithm& algorithm = algorithm_of(model);
    if (algorithm.output == Output::inliers ||
        (!algorithm.is_one_against_one && model.expansion().outputs() > 1)) {
        return model.expansion().outputs() > 1 ? class_columns("decision_", model)
                                               : std::vector<std::string>{"decision"};
    }
    std::vector<std::string> names;
    for (std::size_t a = 0; a < classes.size(); ++a) {
        for (std::size_t b = a + 1; b < classes.size(); ++b) {
            names.push_back(fmt::format("decision_{}_vs_{}", classes[b], classes[a]));
        }
    }
    return names;
}

std::vector<std::string> function_names(const Model& model, const Input& data) {
    const Algorithm& algorithm = algorithm_of(model);
    const Index count = model.expansion().outputs();
    if (algorithm.output == Output::clusters && std::ssize(model.classes()) == count) {
        return numbered("score_", count);
    }
    if (algorithm.output == Output::classes || algorithm.output == Output::inliers) {
        return decision_columns(model);
    }
    return algorithm.output == Output::quantities ? target_columns("prediction", data, count)
                                                  : numbered("component_", count);
}

} // namespace mercer::cli
