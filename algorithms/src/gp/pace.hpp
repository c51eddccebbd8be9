#pragma once

#include <mercer/forward.hpp>

#include <algorithm>
#include <vector>

namespace mercer::detail::gp {

/// How far a search climbs.
enum class Pace {
    thorough, ///< To the likelihood's peak.
    /// For a kernel of many parameters that only has to predict well. It takes a few steps on each
    /// subset, and on all the samples it ends once the leave-one-out error has stopped falling.
    brisk,
};

/// With fewer samples, the peak is soon reached, so every search is thorough.
inline constexpr Index least_brisk_samples = 1000;
/// What one ascent may spend, unless the user says.
inline constexpr Index default_evaluations = 500;

/// Follows the leave-one-out errors along one ascent.
class ErrorWatch {
public:
    void see(double error) {
        least_.push_back(least_.empty() ? error : std::min(least_.back(), error));
    }
    bool has_levelled_off() const {
        return least_.size() >= 2 * judged_steps &&
               least_.back() > (1 - least_fall) * least_[least_.size() - 1 - judged_steps];
    }

private:
    static constexpr std::size_t judged_steps = 4;
    static constexpr double least_fall = 0.005;

    std::vector<double> least_; ///< The least error so far, after each step.
};

} // namespace mercer::detail::gp
