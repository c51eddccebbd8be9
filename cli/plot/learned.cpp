#include "plot/learned.hpp"

#include "plot/bars.hpp"
#include "training/learning.hpp"

namespace mercer::cli::plot {

std::vector<Canvas> with_relevance(const Model& model, std::vector<Canvas> charts) {
    std::vector<Bar> bars;
    for (const auto& [name, value] : detail::column_relevance(model)) {
        bars.push_back({name, value});
    }
    if (bars.size() > 1 && bars[0].value > 0) {
        charts.push_back(
            bar_chart("Relevance of each column", "standard deviation over length scale", bars));
    }
    return charts;
}

std::optional<PredictionInterval> usual_interval(const Model& model, const Samples& x,
                                                 const Control& control) {
    const detail::Algorithm& algorithm = detail::algorithm_of(model);
    if (!algorithm.predicts_deviations || detail::takes_precomputed(model.kernel())) {
        return {};
    }
    return algorithm.uncertainty(model, x, control).interval(model.predict(x, control));
}

} // namespace mercer::cli::plot
