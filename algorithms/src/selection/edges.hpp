#pragma once

#include <mercer/detail/learners.hpp>

/// A best candidate on the edge of its grid, where a better one may lie beyond.
namespace mercer::detail {

/// A search's candidates and the best of them.
struct ScoredGrid {
    const std::vector<Axis>& axes;
    const std::vector<Candidate>& candidates;
    const Candidate& best;
    Metric metric;
};

/// One more value for an axis.
struct GridStep {
    Index axis;
    double value;
    bool is_last; ///< Whether it goes after the axis's values, or else before them.
};

/// The next value of the first geometric axis along which the score is still clearly improving.
std::optional<GridStep> step_past_edge(const ScoredGrid& grid);

/// For a grid on which nothing beats the baseline, as when the target varies over distances far
/// shorter than the samples' spread: a narrower value for the kernel's width, if an axis is one.
std::optional<GridStep> step_to_narrower(const ScoredGrid& grid, double baseline);

/// One for each axis whose best value is its lowest or highest. A default grid has been widened
/// already, so it gets one only where the score is still improving, or is the same everywhere.
std::vector<std::string> edge_warnings(const ScoredGrid& grid, bool is_default,
                                       const Spelling& spell);

} // namespace mercer::detail
