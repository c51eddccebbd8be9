#include "plot/learned.hpp"

#include "learning.hpp"
#include "plot/bars.hpp"

namespace mercer::cli::plot {

std::optional<Canvas> relevance_chart(const Model& model) {
    std::vector<Bar> bars;
    for (const auto& [name, value] : column_relevance(model)) {
        bars.push_back({name, value});
    }
    if (bars.size() < 2 || !(bars[0].value > 0)) {
        return {};
    }
    return bar_chart("Relevance of each column", "standard deviation over length scale", bars);
}

arma::vec half_widths(const Model& model, const Samples& x, const Control& control) {
    const detail::Algorithm& algorithm = detail::algorithm_of(model);
    if (!algorithm.predicts_deviations || detail::takes_precomputed(model.kernel())) {
        return {};
    }
    return interval_reach(0.95) * algorithm.uncertainty(model, x, control).deviations.col(0);
}

} // namespace mercer::cli::plot
