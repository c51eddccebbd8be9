#include "selection/edges.hpp"

#include <armadillo>
#include <fmt/format.h>

namespace mercer::detail {
namespace {

/// A smaller part of the loss is not worth more fits.
constexpr double least_worthwhile_gain = 0.01;

double loss_of(Metric metric, double score) { return is_lower_better(metric) ? score : 1 - score; }

bool is_on_edge(const ScoredGrid& grid, Index axis) {
    const auto [low, high] = std::ranges::minmax(grid.axes[axis].values);
    const double value = grid.best.values[axis];
    return low < high && (value == low || value == high);
}

/// Whether the best candidate beats all that have another value on the axis, by a worthwhile gain
/// that is more than its standard error over the folds.
bool leads_clearly(const ScoredGrid& grid, Index axis) {
    const double sign = is_lower_better(grid.metric) ? -1 : 1;
    const double loss = loss_of(grid.metric, grid.best.score);
    return loss > 0 && std::ranges::all_of(grid.candidates, [&](const Candidate& other) {
               if (other.values[axis] == grid.best.values[axis] || std::isnan(other.score) ||
                   other.is_given_up) {
                   return true;
               }
               const arma::vec gains =
                   sign * (arma::vec(grid.best.fold_scores) - arma::vec(other.fold_scores));
               const double error = arma::stddev(gains) / std::sqrt(gains.n_elem);
               return arma::mean(gains) > std::max(least_worthwhile_gain * loss, error);
           });
}

/// The value that continues the axis at one end, if each is the same multiple of the one before.
std::optional<GridStep> continued(const ScoredGrid& grid, Index axis, bool is_last) {
    const arma::vec values(grid.axes[axis].values);
    const arma::vec ratios = values.tail(values.n_elem - 1) / values.head(values.n_elem - 1);
    if (arma::any(arma::abs(ratios / ratios[0] - 1) > 1e-9)) {
        return {};
    }
    return GridStep{axis, is_last ? values.back() * ratios[0] : values.front() / ratios[0],
                    is_last};
}

} // namespace

std::optional<GridStep> step_past_edge(const ScoredGrid& grid) {
    for (Index axis = 0; axis < std::ssize(grid.axes); ++axis) {
        const bool is_last = grid.best.values[axis] == grid.axes[axis].values.back();
        if (is_on_edge(grid, axis) && leads_clearly(grid, axis)) {
            if (const auto step = continued(grid, axis, is_last)) {
                return step;
            }
        }
    }
    return {};
}

std::optional<GridStep> step_to_narrower(const ScoredGrid& grid, double baseline) {
    const bool is_useless = loss_of(grid.metric, grid.best.score) >
                            (1 - least_worthwhile_gain) * loss_of(grid.metric, baseline);
    // A default grid starts with the kernel's widths, whose paths have a dot and whose values rise.
    if (!is_useless || grid.axes.empty() || grid.axes[0].name.find('.') == std::string::npos) {
        return {};
    }
    return continued(grid, 0, grid.axes[0].name.ends_with(".gamma"));
}

std::vector<std::string> edge_warnings(const ScoredGrid& grid, bool is_default,
                                       const Spelling& spell) {
    const Candidate& best = grid.best;
    const auto ties = [&](const Candidate& other) {
        return std::abs(other.score - best.score) <= 1e-12 * std::abs(best.score);
    };
    if (best.score == (is_lower_better(grid.metric) ? 0 : 1)) {
        return {};
    }
    // A tie with another value shows a plateau, unless the grid makes no difference at all.
    const bool is_flat = std::ranges::all_of(grid.candidates, ties);
    std::vector<std::string> warnings;
    for (Index axis = 0; axis < std::ssize(grid.axes); ++axis) {
        const double value = best.values[axis];
        const bool is_plateau = std::ranges::any_of(grid.candidates, [&](const Candidate& other) {
            return other.values[axis] != value && ties(other);
        });
        const bool may_improve = is_default ? leads_clearly(grid, axis) : !is_plateau;
        if (is_on_edge(grid, axis) && (is_flat || may_improve)) {
            const bool is_lowest = value == std::ranges::min(grid.axes[axis].values);
            warnings.push_back(
                fmt::format("the best {} is {}, on the edge of the grid: try {} values",
                            spell ? spell(grid.axes[axis].name) : grid.axes[axis].name, value,
                            is_flat     ? "other"
                            : is_lowest ? "lower"
                                        : "higher"));
        }
    }
    return warnings;
}

} // namespace mercer::detail
