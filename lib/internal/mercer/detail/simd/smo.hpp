#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/detail/simd/simd.hpp>

/// SMO's passes over its variables.
namespace mercer::detail::simd {

/// Any number of variables, as the outer solver holds them. The masks are as in `SmoRange`.
struct ScoreRange {
    const double* scores;
    const float* rise_mask;
    const float* fall_mask;
    Index size;
};

/// The highest score that can rise, and the lowest that can fall.
std::pair<double, double> score_extremes(const ScoreRange& range);

/// Writes how far each variable is past the extreme of the other side, times `scale`: −∞ if it
/// cannot move that way. Returns how many are past or at one of them.
Index measure_violations(const ScoreRange& range, double highest, double lowest, double scale,
                         float* rising, float* falling);

/// Appends `first` plus the positions, rising, of the highest keys above `floor`: from 7/8 of
/// `count` to all of it, if there are so many.
void select_highest(std::span<const float> keys, float floor, Index count, Index first,
                    Indices& chosen);

// The two passes of a step (Fan, Chen and Lin, 2005) over a padded range of variables.

struct SmoRange {
    Values scores;    ///< The negative gradient.
    Values rise_mask; ///< 0 where a variable can rise, else −∞.
    Values fall_mask; ///< 0 where a variable can fall, else +∞.
    Values diagonal;
};

struct SmoExtremes {
    Index riser;    ///< Where `highest` is.
    double highest; ///< The highest score among the variables that can rise.
    double lowest;  ///< The lowest among those that can fall.
};

/// scores −= step · (risen − fallen), for two rows of the matrix; then the extremes.
SmoExtremes smo_update(const SmoRange& range, Values risen, Values fallen, double step);

/// The variable whose fall, with the riser's rise, lowers the objective most by the second-order
/// model. `row` is the riser's; curvatures count as at least `least_curvature`.
Index smo_partner(const SmoRange& range, const SmoExtremes& extremes, Values row,
                  double least_curvature);

} // namespace mercer::detail::simd
