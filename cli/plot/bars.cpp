#include "plot/bars.hpp"

#include "plot/figures.hpp"

#include <fmt/format.h>

namespace mercer::cli::plot {

Canvas bar_chart(std::string title, std::string measure, std::vector<Bar> bars) {
    constexpr std::size_t most_bars = 24;
    const std::string note =
        bars.size() > most_bars ? fmt::format("The first {} of {} columns.", most_bars, bars.size())
                                : "";
    bars.resize(std::min(bars.size(), most_bars));
    double low = 0;
    double high = 0;
    for (const Bar& bar : bars) {
        low = std::min(low, bar.value - bar.deviation);
        high = std::max(high, bar.value + bar.deviation);
    }
    const double span = high > low ? high - low : 1;
    const double room_for_names = 0.75 * span;
    Canvas canvas(std::move(title), note,
                  {low < 0 ? low - 0.03 * span : 0, high + room_for_names, std::move(measure)},
                  {-static_cast<double>(std::max<std::size_t>(bars.size(), 8)), 1, "", {{1, ""}}});
    for (double y = 0; const Bar& bar : bars) {
        canvas.box(0, y - 0.35, bar.value, y + 0.35, colour(bar.value < 0 ? 1 : 5));
        if (bar.deviation > 0) {
            canvas.line({{bar.value - bar.deviation, y}, {bar.value + bar.deviation, y}}, "#222");
        }
        canvas.label(std::max(bar.value + bar.deviation, 0.0), y--, bar.name);
    }
    return canvas;
}

std::string importance_figure(std::vector<Bar> bars, Metric metric) {
    Canvas canvas = bar_chart(
        "Importance of each column",
        fmt::format("how much worse the {} is with the column shuffled", to_string(metric)),
        std::move(bars));
    canvas.explain_line("#222", false, "one standard deviation");
    return canvas.svg();
}

} // namespace mercer::cli::plot
