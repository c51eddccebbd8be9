#include "plot/explanations.hpp"

#include <mercer/detail/dense/dense.hpp>

#include <fmt/format.h>

namespace mercer::cli::plot {
using namespace detail;

namespace {

constexpr std::size_t most_swarms = 15;
constexpr Index most_dots = 400;
constexpr auto unmeasured_colour = "#8C8C8C";

/// From blue for the lowest third of some numbers to orange for the highest.
std::string colour_of_third(Index third) {
    return std::array<std::string, 3>{colour(0), colour(3), colour(1)}[third];
}

/// Each row's, by where its number lies among the others.
std::vector<std::string> dot_colours(const Input& data, const ReadColumn& column,
                                     const Indices& rows) {
    std::vector<std::string> colours(rows.size(), unmeasured_colour);
    arma::vec numbers(rows.size(), arma::fill::value(arma::datum::nan));
    for (std::size_t k = 0; k < rows.size() && column.is_measured(); ++k) {
        numbers[k] = column.number(data, rows[k]);
    }
    const arma::uvec known = arma::find_finite(numbers);
    for (const arma::uword k : known) {
        const arma::uword twice_rank =
            arma::accu(numbers(known) < numbers[k]) + arma::accu(numbers(known) <= numbers[k]);
        // The extremes stand out even in a column that is nearly always one of them.
        const Index third = numbers[k] == numbers(known).min() ? 0
                            : numbers[k] == numbers(known).max()
                                ? 2
                                : static_cast<Index>(3 * twice_rank / (2 * known.n_elem));
        colours[k] = colour_of_third(third);
    }
    return colours;
}

/// Dots that would lie on each other move up and down by turns, within ±0.38.
arma::vec dot_heights(const arma::vec& values, double spacing) {
    std::map<long, int> stacked;
    arma::vec heights(values.n_elem);
    for (arma::uword k = 0; k < values.n_elem; ++k) {
        const int place = stacked[std::lround(values[k] / spacing)]++;
        heights[k] = (place % 2 == 0 ? 1 : -1) * std::ceil(place / 2.0);
    }
    return 0.38 * heights / std::max(arma::abs(heights).max(), 5.0);
}

} // namespace

std::string row_figure(std::vector<Bar> bars, Index row, const std::string& function, double base) {
    constexpr std::size_t most_named = 15;
    double total = base;
    Bar rest{fmt::format("{} other columns", bars.size() - most_named), 0};
    for (std::size_t k = 0; k < bars.size(); ++k) {
        total += bars[k].value;
        rest.value += k >= most_named ? bars[k].value : 0;
    }
    if (bars.size() > most_named + 1) {
        bars.resize(most_named);
        bars.push_back(rest);
    }
    const bool is_sampled = std::ranges::max(bars, {}, &Bar::deviation).deviation > 0;
    Canvas canvas =
        bar_chart(fmt::format("Row {}: {:.6g}, against a base of {:.6g}", row + 1, total, base),
                  "what the column adds to " + function, std::move(bars));
    if (is_sampled) {
        canvas.explain_line("#222", false, "one standard error");
    }
    return canvas.svg();
}

std::string swarm_figure(const Input& data, const std::vector<ReadColumn>& columns,
                         const arma::mat& values, const std::string& function) {
    const std::size_t count = std::min(columns.size(), most_swarms);
    const Indices rows = spread(rows_of(values), most_dots);
    const arma::mat shown = values.head_cols(count).eval().rows(to_uvec(rows));
    Scale x =
        Scale::around({shown.min(), shown.max(), 0}, "what the column adds: its Shapley value");
    const double names_start = x.high;
    x.high += 0.4 * (x.high - x.low);
    const Scale y{0.4 - static_cast<double>(std::max<std::size_t>(count, 6)), 0.6, "", {{0.6, ""}}};
    Canvas canvas("What each column adds to " + function,
                  fmt::format("{}, with a dot for each of {} rows.",
                              count < columns.size()
                                  ? fmt::format("The first {} of {} columns", count, columns.size())
                                  : "Every column",
                              rows.size()),
                  x, y);
    canvas.line({{0, y.low}, {0, y.high}}, "#bbb", false, 1);
    for (std::size_t j = 0; j < count; ++j) {
        const double middle = -static_cast<double>(j);
        const arma::vec heights = dot_heights(shown.col(j), (x.high - x.low) / 150);
        for (arma::uword k = 0; const std::string& fill : dot_colours(data, columns[j], rows)) {
            canvas.dot(shown(k, j), middle + heights[k], fill);
            ++k;
        }
        canvas.label(names_start, middle, columns[j].name);
    }
    for (Index third = 2; const auto* name : {"a high number", "a middling one", "a low one"}) {
        canvas.explain_box(colour_of_third(third--), name);
    }
    canvas.explain_box(unmeasured_colour, "not a number, or missing");
    return canvas.svg();
}

} // namespace mercer::cli::plot
