#pragma once

#include <mercer/error.hpp>
#include <mercer/forward.hpp>

#include <fmt/format.h>

#include <cmath>
#include <span>
#include <string_view>

namespace mercer::detail {

template <typename Exception = DataError, typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw Exception(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// A value for a message, with NaN spelled as users know it.
inline std::string value_text(double value) {
    return std::isnan(value) ? "NaN" : fmt::to_string(value);
}

template <typename Number> void require_positive(std::string_view option, Number value) {
    if (!(value > 0) || !std::isfinite(static_cast<double>(value))) {
        fail<OptionError>("{} is {}, but must be a finite number above 0", option, value);
    }
}

inline void require_non_negative(std::string_view option, double value) {
    if (!(value >= 0) || !std::isfinite(value)) {
        fail<OptionError>("{} is {}, but must be a finite number, 0 or more", option, value);
    }
}

inline void require_one_per_sample(std::string_view what, Index count, Index samples) {
    if (count != samples) {
        fail("there are {} {} for {} samples, but each sample needs one", count, what, samples);
    }
}

inline void require_positions(std::span<const Index> positions, Index size) {
    for (const Index position : positions) {
        if (position < 0 || position >= size) {
            fail("position {} is outside the {} samples, numbered from 0", position, size);
        }
    }
}

} // namespace mercer::detail
