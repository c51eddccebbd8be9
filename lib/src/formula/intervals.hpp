#pragma once

#include <mercer/detail/formula/term.hpp>
#include <mercer/detail/gram/tiler.hpp>

#include <algorithm>
#include <cmath>

namespace mercer::detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();
inline constexpr Interval unknown = {-unbounded, unbounded, unbounded};

/// The least interval that holds `ends`, with `error` and that many roundings of its largest value.
inline Interval spanning(std::initializer_list<double> ends, double error, double roundings) {
    if (std::ranges::any_of(ends, [](double end) { return std::isnan(end); })) {
        return unknown;
    }
    Interval result{std::min(ends), std::max(ends), error};
    result.error += roundings * float_rounding * result.magnitude();
    return result;
}

} // namespace mercer::detail
