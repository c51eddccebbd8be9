#include "algorithms.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {

Model make_model(ModelData data) {
    require_consistent(!data.expansions.empty(), "functions");
    const auto& classes = data.classes;
    require_consistent(classes.empty() == (data.algorithm->decide == nullptr) &&
                           std::ranges::adjacent_find(classes, std::greater_equal()) ==
                               classes.end(),
                       "classes");
    data.algorithm->check(data);
    if (data.algorithm->complete != nullptr) {
        data.algorithm->complete(data);
    }
    data.summary.converged = data.summary.stop_reason == StopReason::converged;
    return Access::wrap<Model>(std::make_shared<const ModelData>(std::move(data)));
}

Model finish_model(ModelData data, const GramNode& gram, const Run& run) {
    name_approximation(data.summary, gram);
    name_device(data.summary, run);
    return make_model(std::move(data));
}

void decide_highest(const ModelData& model, const double* values, Index stride,
                    std::span<Index> positions) {
    // One function stands for the second of two classes, against 0 for the first.
    const bool is_binary = model.outputs() < std::ssize(model.classes);
    for (Index i = 0; i < std::ssize(positions); ++i) {
        positions[i] = is_binary && values[i] > 0 ? 1 : 0;
        for (Index o = 1; o < model.outputs(); ++o) {
            positions[i] =
                values[o * stride + i] > values[positions[i] * stride + i] ? o : positions[i];
        }
    }
}

} // namespace mercer::detail
