// The figures of `check` and `tune`.
#include "plot/canvas.hpp"
#include "plot/figures.hpp"

#include <mercer/detail/front_end.hpp>

#include <fmt/format.h>

namespace mercer::cli::plot {
namespace {

/// One cell for each value.
Scale cells_of(const Axis& axis) {
    const Index count = std::ssize(axis.values);
    Scale scale{-0.5, static_cast<double>(count) - 0.5, axis.name};
    for (const Index k : detail::spread(count, 10)) {
        scale.ticks.emplace_back(
            k, fmt::format("{:.{}g}", axis.values[k], axis.values[k] < 1 ? 2 : 5));
    }
    return scale;
}

} // namespace

std::string spectrum_figure(const MercerReport& report, const std::string& kernel) {
    const arma::vec values(report.eigenvalues);
    const double floor = std::log10(std::max(report.tolerance, 1e-300));
    const arma::vec sizes = arma::clamp(arma::log10(arma::abs(values) + 1e-305), floor - 2, 400);
    Scale y = Scale::around(arma::join_cols(sizes, arma::vec{floor}), "size of the eigenvalue");
    const int step = static_cast<int>((y.high - y.low) / 9) + 1;
    for (int power = static_cast<int>(std::ceil(y.low)); power <= y.high; power += step) {
        y.ticks.emplace_back(power, fmt::format("1e{}", power));
    }
    const Scale x = Scale::around({1, static_cast<double>(values.n_elem)},
                                  "place, from the highest eigenvalue to the lowest");
    Canvas canvas(
        "Spectrum of " + kernel,
        fmt::format("{}, rank {} of {}", to_string(report.verdict), *report.rank, values.n_elem), x,
        y);
    canvas.line({{x.low, floor}, {x.high, floor}}, "#222", true);
    for (const Index k : detail::spread(std::ssize(report.eigenvalues) - 1, 2000)) {
        canvas.marker(static_cast<double>(k + 1), sizes[k],
                      values[k] > report.tolerance    ? 0
                      : values[k] < -report.tolerance ? 4
                                                      : 1);
    }
    canvas.marker(static_cast<double>(values.n_elem), sizes.back(),
                  values.back() > report.tolerance    ? 0
                  : values.back() < -report.tolerance ? 4
                                                      : 1);
    canvas.explain_marker(0, "positive");
    canvas.explain_marker(1, "zero, within rounding");
    canvas.explain_marker(4, "negative");
    canvas.explain_line("#222", true, "tolerance");
    return canvas.svg();
}

std::string grid_figure(const TuneResult& result) {
    const Axis none{"", {0}};
    const Axis& across = result.grid.empty() ? none : result.grid.back();
    const Axis& up = result.grid.size() > 1 ? result.grid.end()[-2] : none;
    const Index width = std::ssize(across.values);
    const Index cells = width * std::ssize(up.values);
    const auto slice = std::span(result.candidates).subspan(result.best / cells * cells, cells);
    arma::vec scores(cells);
    std::ranges::transform(slice, scores.begin(), &Candidate::score);
    const arma::vec finite = scores(arma::find_finite(scores));
    const bool is_falling = detail::is_lower_better(result.metric);
    const double worst = is_falling ? finite.max() : finite.min();
    const double best = is_falling ? finite.min() : finite.max();

    Scale y = cells_of(up);
    y.ticks = result.grid.size() > 1 ? y.ticks : decltype(y.ticks){{0, ""}};
    Canvas canvas(fmt::format("Cross-validated {}", to_string(result.metric)),
                  result.grid.size() > 2 ? "The other parameters are at their best values." : "",
                  cells_of(across), y);
    const auto corner = [&](Index k) {
        return arma::rowvec{static_cast<double>(k % width) - 0.5,
                            std::floor(static_cast<double>(k) / static_cast<double>(width)) - 0.5};
    };
    for (Index k = 0; k < cells; ++k) {
        const arma::rowvec at = corner(k);
        const double merit = best == worst ? 1 : (scores[k] - worst) / (best - worst);
        canvas.box(at[0], at[1], at[0] + 1, at[1] + 1,
                   std::isnan(scores[k]) ? "#ddd" : shade(merit));
        if (width <= 12 && cells / width <= 24) {
            canvas.text(at[0] + 0.5, at[1] + 0.5,
                        std::isnan(scores[k]) ? "failed" : fmt::format("{:.4g}", scores[k]),
                        merit < 0.5 ? "#fff" : "#000");
        }
    }
    const arma::mat outline = {
        {0.03, 0.03}, {0.97, 0.03}, {0.97, 0.97}, {0.03, 0.97}, {0.03, 0.03}};
    canvas.line(outline.each_row() + corner(result.best % cells), "#000", false, 2.5);
    for (const double merit : {1.0, 0.5, 0.0}) {
        canvas.explain_box(shade(merit), fmt::format("{:.4g}", std::lerp(worst, best, merit)));
    }
    canvas.explain_line("#000", false, "chosen");
    return canvas.svg();
}

} // namespace mercer::cli::plot
