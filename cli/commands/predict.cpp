#include "commands/commands.hpp"
#include "input/inputs.hpp"
#include "output/csv.hpp"
#include "output/scores.hpp"
#include "training/learning.hpp"
#include "watch.hpp"

#include <mercer/algorithms.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/io/model_file.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

using Names = std::vector<std::string>;

void check_requests(const Flags& flags, const Model& model) {
    const Algorithm& algorithm = algorithm_of(model);
    for (const auto& [flag, suits] :
         {std::pair{"decision-values",
                    !model.classes().empty() && algorithm.output != Output::clusters},
          {"variance", algorithm.uncertainty != nullptr},
          {"interval", algorithm.uncertainty != nullptr},
          {"no-sd", algorithm.predicts_deviations},
          {"denoise", algorithm.output == Output::principal_components},
          {"with", algorithm.takes_second_view}}) {
        if (flags.has(flag) && !suits) {
            fail<OptionError>("--{} is given, but a model of {} does not take it", flag,
                              algorithm.name);
        }
    }
}

class Prediction {
public:
    Prediction(const Flags& flags, const Model& model, const Input& data)
        : flags_(flags), model_(model), data_(data) {
        for (const Index j :
             flags.has("keep") ? impl(*data.table).select(flags.required("keep")) : Indices()) {
            Column& column =
                columns.emplace_back(Column{.name = data.table->names()[j], .is_kept = true});
            for (Index row = 0; row < data.table->size(); ++row) {
                column.texts.emplace_back(data.table->cell(row, j));
            }
        }
        require_interval_part(part_);
        report.add("samples", data.samples.size());
    }

    void run(const std::optional<Input>& second) {
        const Watch watch(flags_);

        const Samples& x = data_.samples;
        // Classes are held by position, since a double cannot hold every label.
        const arma::mat values = model_.classes().empty()
                                     ? model_.predict(x, watch.control())
                                     : arma::mat(arma::conv_to<arma::vec>::from(
                                           predict_positions(model_, x, watch.control())));
        report.add("predict_seconds", watch.seconds());
        const TargetKind kind = algorithm_of(model_).targets;
        if (!model_.classes().empty()) {
            Column& column = columns.emplace_back(Column{"prediction"});
            for (const double position : values) {
                column.texts.push_back(
                    model_.label_name(model_.classes()[static_cast<Index>(position)]));
            }
        } else if (flags_.has("denoise")) {
            const arma::mat points = PcaModel(model_).pre_images(values, watch.control());
            add(points, data_.encoder ? data_.encoder->feature_names()
                                      : numbered("feature_", columns_of(points)));
        } else if (kind == TargetKind::quantities) {
            add(values, target_columns("prediction", data_, columns_of(values)));
        } else {
            add(values, numbered("component_", columns_of(values)));
        }
        if (model_.has_probabilities()) {
            add(model_.probabilities(x, watch.control()), class_columns("probability_", model_));
        }
        if (flags_.has("decision-values")) {
            add(model_.expansion()(x, watch.control()), decision_columns(model_));
        }
        if (wants_deviations() || flags_.has("interval") || flags_.has("variance")) {
            const double before = watch.seconds();
            add_uncertainty(values, watch.control());
            report.add("variance_seconds", watch.seconds() - before);
        }
        if (second) {
            const CcaModel cca(model_);
            report.add("correlations", cca.correlations(x, second->samples, watch.control()));
            add(cca.transform_second(second->samples, watch.control()),
                numbered("second_component_", columns_of(values)));
        }
        if (const Indices known = data_.targets.known_rows();
            kind != TargetKind::none && !known.empty()) {
            add_scores(values, known);
        }
    }

    /// The score that `--metric` names.
    void add_metric(Metric metric) {
        const Indices known = data_.targets.known_rows();
        const Targets targets = data_.targets.subset(known).scored_by(model_);
        const std::string name(to_string(metric));
        if (std::ranges::count(report.entries(), name,
                               &std::pair<std::string, Report::Value>::first) == 0) {
            report.add(name, score(model_, data_.samples.subset(known), targets, metric,
                                   Watch(flags_).control()));
        }
    }

    std::vector<Column> columns;
    Report report;
    Names warnings;

private:
    bool wants_deviations() const {
        return !flags_.has("no-sd") &&
               (algorithm_of(model_).predicts_deviations || flags_.has("interval"));
    }

    void add(const arma::mat& values, const Names& names) {
        for (arma::uword j = 0; j < values.n_cols; ++j) {
            columns.push_back({names.at(j), {}, {values.begin_col(j), values.end_col(j)}});
        }
    }

    void add_uncertainty(const arma::mat& means, const Control& control) {
        if (takes_precomputed(model_.kernel()) && !flags_.has("interval") &&
            !flags_.has("variance")) {
            warnings.emplace_back(
                "the model does not keep its precomputed matrix, so it gives no sd");
            return;
        }
        const Uncertainty found = algorithm_of(model_).uncertainty(model_, data_.samples, control);
        if (wants_deviations() || flags_.has("interval")) {
            deviations_ = found.deviations;
            interval_ = found.interval(means, part_);
        }
        if (wants_deviations()) {
            add(deviations_, target_columns("sd", data_, columns_of(means)));
        }
        if (flags_.has("interval")) {
            add(interval_.lower, target_columns("lower", data_, columns_of(means)));
            add(interval_.upper, target_columns("upper", data_, columns_of(means)));
        }
        if (flags_.has("variance")) {
            add(found.variances, target_columns("variance", data_, columns_of(means)));
        }
    }

    void add_quantity_scores(const arma::mat& means, const Indices& known) {
        const auto add_to = [](Report& to, const PredictedQuantities& some) {
            for (const auto& [name, value] : some.scores()) {
                to.add(name, value);
            }
        };
        const PredictedQuantities all{data_.targets.numbers, means, deviations_, interval_};
        const arma::uvec rows = to_uvec(known);
        add_to(report, all.part(rows, to_uvec(sequence(columns_of(means)))));
        if (means.n_cols == 1) {
            return;
        }
        Report by_target;
        for (arma::uword t = 0; const std::string& name : target_names(data_, columns_of(means))) {
            Report own;
            add_to(own, all.part(rows, {t++}));
            by_target.add(name, Report::Object{{own}});
        }
        report.add("targets", Report::Object{{by_target}});
    }

    void add_scores(const arma::mat& all, const Indices& known) {
        const arma::mat values = all.rows(to_uvec(known));
        const TargetColumns given = data_.targets.subset(known);
        const auto count = static_cast<double>(values.n_rows);
        if (!model_.classes().empty()) {
            const Indices positions = given.positions_in(model_);
            report.add("accuracy", static_cast<double>(arma::accu(
                                       values == arma::conv_to<arma::vec>::from(positions))) /
                                       count);
            if (const Labels truth = given.labels_for(model_); truth.names().size() <= 1000) {
                const Labels predicted(arma::conv_to<Indices>::from(values), truth.names());
                add_breakdown(ScoreBreakdown::of(truth, predicted, Metric::accuracy), truth.names(),
                              report);
            }
            if (const auto unseen = std::ranges::find(positions, -1); unseen != positions.end()) {
                warnings.push_back(
                    fmt::format("{} of the {} rows have a label that the model never saw, such as "
                                "{}, and count as errors; its classes are {:.200}",
                                std::ranges::count(positions, -1), positions.size(),
                                in_quotes(given.name(unseen - positions.begin())),
                                fmt::format("{}", fmt::join(class_columns("", model_), ", "))));
            }
        } else if (arma::size(given.numbers) == arma::size(values)) {
            add_quantity_scores(all, known);
        }
    }

    const Flags& flags_;
    const Model& model_;
    const Input& data_;
    double part_ = flags_.number("interval").value_or(0.95);
    PredictionInterval interval_;
    arma::mat deviations_; ///< Of a new observation of each target, if they are written.
};

Status predict(const Flags& flags) {
    if (flags.has("output")) {
        check_output(flags);
    }
    const std::optional<Metric> metric = chosen_metric(flags);
    const Model model = load(flags.required("MODEL"));
    check_requests(flags, model);
    const Input data = read_for_model(flags, flags.required("DATA"), model);
    std::optional<Input> second;
    std::vector<std::string> warnings = data.warnings;
    if (flags.has("with")) {
        second = read_for_model(flags, flags.required("with"), model, 1);
        std::ranges::copy(second->warnings, std::back_inserter(warnings));
    }
    if (has_failed_to_converge(model.summary())) {
        warnings.emplace_back("the model's fit did not converge");
    }
    std::ranges::for_each(warnings, [&](const std::string& warning) { warn(flags, warning); });

    Prediction prediction(flags, model, data);
    prediction.run(second);
    if (metric) {
        prediction.add_metric(*metric);
    }
    for (const std::string& warning : prediction.warnings) {
        warn(flags, warning);
        warnings.push_back(warning);
    }
    if (flags.has("output")) {
        write_atomically(flags.required("output"),
                         {to_csv(prediction.columns, data.samples.size())});
    } else if (!flags.has("json")) {
        write(stdout, to_csv(prediction.columns, data.samples.size()));
    } else {
        Report kept; // apart, since their names could be any of the other keys
        for (const Column& column : prediction.columns) {
            (column.is_kept ? kept : prediction.report)
                .add(column.name,
                     column.texts.empty() ? Report::Value(column.numbers) : column.texts);
        }
        if (flags.has("keep")) {
            prediction.report.add("kept", Report::Object{{kept}});
        }
    }
    if (flags.has("json")) {
        prediction.report.add("warnings", warnings);
    }
    prediction.report.print(flags, stderr);
    return success;
}

} // namespace

Command predict_command() {
    return {
        "predict",
        "Apply a model to a file, and write CSV.",
        {"MODEL", "DATA"},
        joined(
            {{{"output,o", "FILE", "the file to write (default: standard output)"},
              {"keep", "COLUMNS", "columns of a table to copy to the output"},
              metric_flag("(to report beside the usual scores)"),
              {"decision-values", nullptr, "add a classifier's decision values"},
              {"variance", nullptr,
               "add the variance of the fitted function; for ridge, gp and auto"},
              {"no-sd", nullptr, "leave out the deviations, which take longest; for gp and auto"},
              {"interval", "X",
               "add the bounds that hold this part of new observations, such as 0.95; for ridge, "
               "gp and auto"},
              {"denoise", nullptr, "write each row's pre-image instead of its scores; for pca"},
              {"with", "FILE",
               "the second view: add its scores, and report correlations; for cca"}},
             input_flags(false)}),
        predict};
}

} // namespace mercer::cli
