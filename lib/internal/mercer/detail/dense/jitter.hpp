#pragma once

#include <algorithm>
#include <functional>
#include <optional>

/// The one rule for a semidefinite matrix that is singular to working precision: its diagonal is
/// raised by the least power of ten, as a part of its size, with which it can be factored.
namespace mercer::detail {

inline constexpr double least_jitter = 1e-13;
/// A matrix that needs more than this is indefinite.
inline constexpr double most_jitter = 1e-5;

/// Calls `factors(part)` with `first` and then with rising parts, and returns the one with which it
/// succeeds; nothing if even `most` fails.
inline std::optional<double> find_jitter(const std::function<bool(double)>& factors,
                                         double first = 0, double most = most_jitter) {
    for (double part = first; part < 2 * most; part = std::max(10 * part, least_jitter)) {
        if (factors(part)) {
            return part;
        }
    }
    return {};
}

/// A method that does not factor the whole matrix cannot see it fail. It takes what brings the
/// least noise up to a part with which any semidefinite matrix would be factored.
inline double safe_jitter(double mean_diagonal, double least_noise) {
    const double floor = mean_diagonal > 0 ? 100 * least_jitter * mean_diagonal : 1e-300;
    return std::max(floor - least_noise, 0.0);
}

} // namespace mercer::detail
