#include "selection/cautions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace mercer::detail {

std::vector<std::string> edge_warnings(const TuneResult& result) {
    const Candidate& best = result.candidates[result.best];
    const auto ties = [&](const Candidate& other) {
        return std::abs(other.score - best.score) <= 1e-12 * std::abs(best.score);
    };
    if (best.score == (is_lower_better(result.metric) ? 0 : 1)) {
        return {};
    }
    // A tie with another value shows a plateau, unless the grid makes no difference at all.
    const bool is_flat = std::ranges::all_of(result.candidates, ties);
    std::vector<std::string> warnings;
    for (std::size_t a = 0; a < result.grid.size(); ++a) {
        const auto [low, high] = std::ranges::minmax(result.grid[a].values);
        const double value = best.values[a];
        const bool is_plateau = std::ranges::any_of(result.candidates, [&](const Candidate& other) {
            return other.values[a] != value && ties(other);
        });
        if (low < high && (value == low || value == high) && (is_flat || !is_plateau)) {
            warnings.push_back(
                fmt::format("the best {} is {}, on the edge of the grid: try {} values",
                            result.grid[a].name, value,
                            is_flat        ? "other"
                            : value == low ? "lower"
                                           : "higher"));
        }
    }
    return warnings;
}

std::vector<std::string> absent_class_warnings(const std::vector<Fold>& folds,
                                               const Targets& targets) {
    const auto* const labels = std::get_if<Labels>(&targets);
    for (std::size_t k = 0; labels != nullptr && k < folds.size(); ++k) {
        std::set<Label> trained;
        for (const Index row : folds[k].training) {
            trained.insert(labels->values()[row]);
        }
        for (const Index row : folds[k].validation) {
            if (const Label label = labels->values()[row]; !trained.contains(label)) {
                return {fmt::format("fold {} is validated on the class {}, which none of its "
                                    "training rows has, so it must get those rows wrong",
                                    k + 1,
                                    labels->names().empty() ? std::to_string(label)
                                                            : labels->names()[label])};
            }
        }
    }
    return {};
}

} // namespace mercer::detail
