// Shapley values for the rows of a file.

#include "commands/explain_rows.hpp"

#include "input/read_columns.hpp"
#include "output/csv.hpp"
#include "output/scores.hpp"
#include "plot/explanations.hpp"
#include "watch.hpp"

#include <mercer/algorithms/shapley.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/io/model_file.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

struct Background {
    Samples samples;
    std::string origin;
};

Background choose_background(const Flags& flags, const Model& model, const Input& data) {
    constexpr Index usual_rows = 50;
    constexpr Index most_given_rows = 1000;
    constexpr Index least_rows = 20;
    const auto some_of = [&](const Samples& all, Index count, std::string_view what) {
        const Indices rows = Generator(flags.control().seed).choose(all.size(), count);
        return Background{all.subset(rows),
                          fmt::format("{} of the {} {}", rows.size(), all.size(), what)};
    };
    if (flags.has("background")) {
        const Input given = read_for_model(flags, flags.required("background"), model, 0, false);
        std::ranges::for_each(given.warnings, [&](const std::string& own) { warn(flags, own); });
        return some_of(given.samples, most_given_rows, "rows of " + flags.required("background"));
    }
    if (data.samples.size() >= least_rows) {
        return some_of(data.samples, usual_rows, "rows of " + flags.required("DATA"));
    }
    // So few rows would be compared mostly with themselves. Support vectors and landmarks are no
    // better, since they are the unusual rows.
    const Algorithm& algorithm = algorithm_of(model);
    if (algorithm.has_support_vectors || algorithm.output == Output::sources ||
        model.summary().approximation_error || model.expansion().basis().size() < 2) {
        fail("there are under {} rows, and the model keeps no ordinary ones to compare them with: "
             "give some with --background, such as the training file",
             least_rows);
    }
    return some_of(model.expansion().basis(), usual_rows, "training rows that the model keeps");
}

class RowExplanation {
public:
    RowExplanation(const Flags& flags, const Model& model, const Input& data,
                   const Samples& background)
        : flags_(flags), model_(model), data_(data), rows_(sequence(data.samples.size())),
          columns_(
              read_columns(model, data, conform(background, model.expansion().basis()).features())),
          functions_(function_names(model, data)) {
        if (const std::optional<Index> row = flags.whole("row")) {
            if (*row < 1 || *row > data.samples.size()) {
                fail<OptionError>("--row is {}, but the rows are numbered from 1 to {}", *row,
                                  data.samples.size());
            }
            rows_ = {*row - 1};
        }
        kept_ = flags.has("keep") ? impl(*data.table).select(flags.required("keep")) : Indices();
        ShapleyOptions options;
        options.permutations = flags.whole("permutations").value_or(options.permutations);
        std::ranges::transform(columns_, std::back_inserter(options.columns),
                               &ReadColumn::features);
        found_ = shapley_values(model, data.samples.subset(rows_), background, options,
                                Watch(flags).control());
        if (found_.values.is_empty()) {
            fail("the model's prediction depends on no column");
        }
    }

    /// A line for each row and function.
    std::string csv() const {
        const bool has_several = functions_.size() > 1;
        const bool is_sampled = found_.error.max() > 0;
        // The table's own names come first, so these give way to them.
        std::vector<Column> table;
        const auto own_column = [&](std::string name) {
            while (std::ranges::count(columns_, name, &ReadColumn::name) > 0 ||
                   std::ranges::count(table, name, &Column::name) > 0) {
                name.insert(0, "_");
            }
            return Column{name};
        };
        table.push_back(own_column("row"));
        for (const Index place : kept_) {
            table.push_back(own_column(data_.table->names()[place]));
        }
        if (has_several) {
            table.push_back(own_column("function"));
        }
        table.push_back(own_column(!has_several               ? functions_[0]
                                   : model_.classes().empty() ? "prediction"
                                                              : "decision"));
        table.push_back(own_column("base"));
        for (const ReadColumn& column : columns_) {
            table.push_back({column.name});
        }
        for (std::size_t j = 0; j < columns_.size() && is_sampled; ++j) {
            table.push_back(own_column("error_" + columns_[j].name));
        }
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            for (std::size_t f = 0; f < functions_.size(); ++f) {
                add_line(i, f, table);
            }
        }
        return to_csv(table, std::ssize(rows_) * std::ssize(functions_));
    }

    void add_to_json(Report& report) const {
        Indices numbers = rows_;
        std::ranges::for_each(numbers, [](Index& row) { ++row; });
        report.add("rows", numbers);
        std::vector<std::string> names;
        std::ranges::transform(columns_, std::back_inserter(names), &ReadColumn::name);
        report.add("columns", names);
        std::vector<Report> each(functions_.size());
        for (std::size_t f = 0; f < each.size(); ++f) {
            Report& own = each.size() > 1 ? each[f] : report;
            own.add("function", functions_[f]);
            own.add("base", found_.base[f]);
            own.add("values", by_rows(found_.values.slice(f)));
            own.add("error", by_rows(found_.error.slice(f)));
        }
        if (each.size() > 1) {
            report.add("functions", each);
        }
    }

    /// What people see beside the file, and its picture.
    std::string summarise(Report& report) const {
        const std::size_t f = shown_function();
        std::vector<plot::Bar> bars;
        for (std::size_t j = 0; j < columns_.size(); ++j) {
            const std::string cell = columns_[j].cell(data_, rows_[0]);
            bars.push_back(
                rows_.size() == 1
                    ? plot::Bar{columns_[j].name + (cell.empty() ? " is missing" : " = " + cell),
                                found_.values(0, j, f), found_.error(0, j, f)}
                    : plot::Bar{columns_[j].name,
                                arma::mean(arma::abs(arma::vectorise(found_.values.col(j))))});
        }
        Indices order = sequence(std::ssize(bars));
        std::ranges::stable_sort(order, std::greater(),
                                 [&](Index j) { return std::abs(bars[j].value); });
        bars = gather(bars, order);
        Report::Grid grid{{{"column", rows_.size() == 1 ? "value" : "mean size"}}};
        for (const plot::Bar& bar : std::span(bars).first(std::min<std::size_t>(bars.size(), 10))) {
            grid.rows.push_back({bar.name, fmt::format("{:.4g}", bar.value)});
        }
        if (rows_.size() == 1) {
            grid.rows.push_back({"(the base)", fmt::format("{:.4g}", found_.base[f])});
            grid.rows.push_back({"(with all the columns)", fmt::format("{:.4g}", total(0, f))});
        }
        report.add(rows_.size() == 1 ? "what adds most to " + functions_[f] : "what matters most",
                   grid);
        if (!flags_.has("plot")) {
            return {};
        }
        if (rows_.size() == 1) {
            return plot::row_figure(bars, rows_[0], functions_[f], found_.base[f]);
        }
        return functions_.size() == 1
                   ? plot::swarm_figure(data_, gather(columns_, order),
                                        found_.values.slice(0).cols(to_uvec(order)), functions_[0])
                   : plot::bar_chart("What each column adds to the predictions",
                                     "mean size of its Shapley values, over all functions", bars)
                         .svg();
    }

private:
    static std::vector<std::vector<double>> by_rows(const arma::mat& values) {
        std::vector<std::vector<double>> rows;
        values.each_row([&](const arma::rowvec& row) { rows.push_back(to_vector(row)); });
        return rows;
    }

    double total(std::size_t i, std::size_t f) const {
        return found_.base[f] + arma::accu(found_.values.slice(f).row(i));
    }

    void add_line(std::size_t i, std::size_t f, std::vector<Column>& table) const {
        auto column = table.begin();
        column++->texts.push_back(std::to_string(rows_[i] + 1));
        for (const Index place : kept_) {
            column++->texts.emplace_back(data_.table->cell(rows_[i], place));
        }
        if (functions_.size() > 1) {
            column++->texts.push_back(functions_[f]);
        }
        column++->numbers.push_back(total(i, f));
        column++->numbers.push_back(found_.base[f]);
        for (const arma::cube* numbers : {&found_.values, &found_.error}) {
            for (std::size_t j = 0; j < columns_.size() && column != table.end(); ++j) {
                column++->numbers.push_back((*numbers)(i, j, f));
            }
        }
    }

    /// For the first row: the predicted class's function, or that of its closest contest.
    std::size_t shown_function() const {
        const Index classes = std::ssize(model_.classes());
        const bool has_pairs = algorithm_of(model_).is_one_against_one;
        if (functions_.size() == 1 || (!has_pairs && classes != std::ssize(functions_))) {
            return 0;
        }
        const Index winner = predict_positions(model_, data_.samples.subset({rows_[0]}), {})[0];
        if (!has_pairs) {
            return winner;
        }
        Indices contests;
        for (Index a = 0, pair = 0; a < classes; ++a) {
            for (Index b = a + 1; b < classes; ++b, ++pair) {
                if (a == winner || b == winner) {
                    contests.push_back(pair);
                }
            }
        }
        return std::ranges::min(contests, {}, [&](Index pair) { return std::abs(total(0, pair)); });
    }

    const Flags& flags_;
    const Model& model_;
    const Input& data_;
    Indices rows_;
    std::vector<ReadColumn> columns_;
    std::vector<std::string> functions_;
    Indices kept_; ///< The places of the columns to copy.
    ShapleyValues found_;
};

} // namespace

Status explain_rows(const Flags& flags) {
    for (const auto* output : {"output", "plot"}) {
        if (flags.has(output)) {
            check_output(flags, output);
        }
    }
    const Model model = load(flags.required("MODEL"));
    Input data = read_for_model(flags, flags.required("DATA"), model);
    data.samples = conform(data.samples, model.expansion().basis());
    std::ranges::for_each(data.warnings, [&](const std::string& warning) { warn(flags, warning); });
    const Background background = choose_background(flags, model, data);
    const RowExplanation explanation(flags, model, data, background.samples);

    Report report;
    report.add("background", background.origin);
    const std::string figure = explanation.summarise(report);
    if (flags.has("plot")) {
        write_atomically(flags.required("plot"), {figure});
    }
    if (flags.has("output")) {
        write_atomically(flags.required("output"), {explanation.csv()});
    } else if (flags.has("json")) {
        explanation.add_to_json(report);
    } else {
        write(stdout, explanation.csv());
    }
    if (flags.has("json")) {
        report.add("warnings", data.warnings);
    }
    report.print(flags, stderr);
    return success;
}

} // namespace mercer::cli
