// The effect of one column: the model's partial dependence on it, and some single rows' curves.

#include "input/read_columns.hpp"
#include "output/scores.hpp"
#include "plot/figures.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/explanations.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::cli::plot {
using namespace detail;

namespace {

constexpr Index averaged_rows = 200;
constexpr Index single_rows = 30;
constexpr Index most_numbers = 60;
constexpr std::size_t most_values = 24;
constexpr auto single_colour = "#ccd5dd";

ReadColumn column_named(const std::string& name, const Model& model, const Input& data) {
    const std::vector<ReadColumn> columns = read_columns(model, data);
    const Indices places = data.table ? impl(*data.table).select(name) : Indices();
    const auto found = std::ranges::find_if(columns, [&](const ReadColumn& own) {
        return data.table ? places == Indices{own.place}
                          : own.name == name || name == std::to_string(own.features[0] + 1);
    });
    if (found == columns.end() || found->role == Role::text) {
        fail<OptionError>("--effect is {}, but must be one column that the model reads as numbers, "
                          "dates or categories",
                          in_quotes(name));
    }
    return *found;
}

/// A row for each of the column's numbers, rising; or for some, evenly spread in rank and in size.
Indices rows_of_numbers(const ReadColumn& column, const Input& data) {
    std::map<double, Index> firsts;
    std::vector<double> numbers;
    for (const Index row : spread(data.samples.size(), 100'000)) {
        if (const double number = column.number(data, row); !std::isnan(number)) {
            firsts.emplace(number, row);
            numbers.push_back(number);
        }
    }
    std::ranges::sort(numbers);
    std::map<double, Index> chosen = firsts;
    if (std::ssize(firsts) > most_numbers) {
        chosen.clear();
        for (const double part : arma::vec(arma::linspace(0, 1, most_numbers / 2))) {
            const auto rank =
                static_cast<std::size_t>(part * static_cast<double>(numbers.size() - 1));
            chosen.insert(*firsts.find(numbers[rank]));
            chosen.insert(*firsts.lower_bound(std::lerp(numbers.front(), numbers.back(), part)));
        }
    }
    Indices rows;
    std::ranges::transform(chosen, std::back_inserter(rows),
                           &std::pair<const double, Index>::second);
    return rows;
}

/// A row for each of the column's commonest values.
Indices rows_of_values(const ReadColumn& column, const Input& data) {
    // The values that training never saw share one feature, so their text tells them apart.
    std::map<std::pair<double, std::string>, Indices> by_value;
    for (const Index row : spread(data.samples.size(), 100'000)) {
        by_value[{column.number(data, row), category_key(column.cell(data, row))}].push_back(row);
    }
    std::vector<Indices> groups;
    for (auto& entry : by_value) {
        groups.push_back(std::move(entry.second));
    }
    std::ranges::stable_sort(groups, std::greater(), &Indices::size);
    Indices rows;
    for (const Indices& group : std::span(groups).first(std::min(groups.size(), most_values))) {
        rows.push_back(group[0]);
    }
    return rows;
}

class EffectPainter {
public:
    EffectPainter(const Model& model, const Input& data, ReadColumn column, const Control& control)
        : data_(data), column_(std::move(column)),
          donors_((column_.is_measured() ? rows_of_numbers : rows_of_values)(column_, data)),
          names_(model.has_probabilities() ? class_columns("probability of ", model)
                                           : function_names(model, data)) {
        if (donors_.size() < 2) {
            fail("column {} has fewer than two values here, so there is no effect to draw",
                 in_quotes(column_.name));
        }
        effect_ = column_effect(
            model, conform(data.samples, model.expansion().basis()), column_.features,
            Generator(control.seed).choose(data.samples.size(), averaged_rows), donors_, control);
        if (model.has_probabilities() && names_.size() == 2) { // the two sum to 1
            effect_.shed_slice(0);
            names_.erase(names_.begin());
        }
        if (effect_.is_empty()) {
            fail("the model's prediction depends on no column");
        }
        means_ = arma::reshape(arma::vec(arma::vectorise(arma::mean(effect_, 0))), donors_.size(),
                               names_.size());
        measure_ = names_.size() == 1          ? names_[0]
                   : model.has_probabilities() ? "probability"
                                               : "value";
        if (names_.size() > 1 && model.has_probabilities()) {
            names_ = class_columns("", model);
        }
    }

    std::string curves() const {
        arma::vec at(donors_.size());
        std::ranges::transform(donors_, at.begin(),
                               [&](Index row) { return column_.number(data_, row); });
        const arma::mat singles =
            names_.size() == 1 ? arma::mat(effect_.slice(0).rows(to_uvec(
                                     spread(static_cast<Index>(effect_.n_rows), single_rows))))
                               : arma::mat(0, at.n_elem);
        Scale x = Scale::around(at, column_.name);
        for (Index k = 0; column_.role == Role::date && k < 4; ++k) {
            const double wanted = std::lerp(at.front(), at.back(), static_cast<double>(k) / 3);
            const arma::uword nearest = arma::abs(at - wanted).index_min();
            x.ticks.emplace_back(at[nearest], column_.cell(data_, donors_[nearest]).substr(0, 19));
        }
        const Scale y = Scale::around(
            arma::join_cols(arma::vectorise(means_), arma::vectorise(singles)), measure_);
        Canvas canvas(title(), note(), x, y);
        singles.each_row([&](const arma::rowvec& own) {
            canvas.line(arma::join_rows(at, own.t()), single_colour, false, 0.8);
        });
        for (const Index row : spread(data_.samples.size(), 300)) {
            const double number = column_.number(data_, row);
            canvas.line({{number, y.low}, {number, std::lerp(y.low, y.high, 0.02)}}, "#666", false,
                        0.5);
        }
        for (Index f = 0; f < columns_of(means_); ++f) {
            canvas.line(arma::join_rows(at, means_.col(f)), colour(f), false, 2.4);
            canvas.explain_line(colour(f), false, names_.size() == 1 ? "the mean" : names_[f]);
        }
        if (!singles.is_empty()) {
            canvas.explain_line(single_colour, false, "one row");
        }
        canvas.explain_line("#666", false, "the data's values");
        return canvas.svg();
    }

    std::string by_value() const {
        Scale x = Scale::around(arma::vectorise(means_), measure_);
        const double names_start = x.high;
        x.high += 0.4 * (x.high - x.low);
        const auto lanes = static_cast<double>(donors_.size());
        Canvas canvas(title(), note(), x, {0.4 - lanes, 0.6, "", {{0.6, ""}}});
        for (double y = 0;
             const arma::uword k : arma::uvec(arma::stable_sort_index(means_.col(0), "descend"))) {
            canvas.line({{x.low, y}, {names_start, y}}, "#ddd", false, 1);
            for (Index f = 0; f < columns_of(means_); ++f) {
                canvas.marker(means_(k, f), y, f);
            }
            const std::string cell = column_.cell(data_, donors_[k]);
            canvas.label(names_start, y--, cell.empty() ? "(missing)" : cell);
        }
        for (Index f = 0; f < columns_of(means_); ++f) {
            canvas.explain_marker(f, names_.size() == 1 ? "the mean" : names_[f]);
        }
        return canvas.svg();
    }

private:
    std::string title() const { return "The effect of " + column_.name; }
    std::string note() const {
        const bool is_cut = !column_.is_measured() && donors_.size() == most_values;
        return fmt::format("The mean over {} rows, with this column set to each {} in turn.",
                           effect_.n_rows, is_cut ? "of its commonest values" : "value");
    }

    const Input& data_;
    ReadColumn column_;
    Indices donors_; ///< A row for each value that the column is given.
    std::vector<std::string> names_;
    std::string measure_;
    arma::cube effect_;
    arma::mat means_; ///< With a row for each donor, and a column for each of `names_`.
};

} // namespace

std::string effect_figure(const Model& model, const Input& data, const std::string& column,
                          const Control& control) {
    const ReadColumn found = column_named(column, model, data);
    const EffectPainter painter(model, data, found, control);
    return found.is_measured() ? painter.curves() : painter.by_value();
}

} // namespace mercer::cli::plot
