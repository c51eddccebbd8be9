#include "plot/learned.hpp"

#include "learning.hpp"

#include <fmt/format.h>

namespace mercer::cli::plot {

std::optional<Canvas> relevance_chart(const Model& model) {
    constexpr std::size_t most_bars = 24;
    auto columns = column_relevance(model);
    if (columns.size() < 2 || !(columns[0].second > 0)) {
        return {};
    }
    const std::string note = columns.size() > most_bars ? fmt::format("The first {} of {} columns.",
                                                                      most_bars, columns.size())
                                                        : "";
    columns.resize(std::min(columns.size(), most_bars));
    Canvas canvas(
        "Relevance of each column", note,
        {0, 1.5 * columns[0].second, "standard deviation over length scale"},
        {-static_cast<double>(std::max<std::size_t>(columns.size(), 8)), 1, "", {{1, ""}}});
    for (double y = 0; const auto& [name, value] : columns) {
        canvas.box(0, y - 0.35, value, y + 0.35, colour(0));
        canvas.label(value, y--, name);
    }
    return canvas;
}

arma::vec half_widths(const Model& model, const Samples& x, const Control& control) {
    if (!detail::algorithm_of(model).learns_kernel || detail::takes_precomputed(model.kernel())) {
        return {};
    }
    const GpModel process(model);
    return interval_reach(0.95) * arma::sqrt(process.variance(x, control) + process.noise());
}

} // namespace mercer::cli::plot
