#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>
#include <type_traits>

namespace mercer::detail {

/// For a well-formed decimal number that is out of range: whether it is too small, not too large.
inline bool is_underflow(std::string_view number) {
    const std::size_t mark = std::min(number.find_first_of("eE"), number.size());
    double exponent = 0;
    for (const char digit : number.substr(mark)) {
        exponent = digit >= '0' && digit <= '9' ? 10 * exponent + (digit - '0') : exponent;
    }
    const auto point = static_cast<double>(std::min(number.find('.'), mark));
    const auto first_digit = static_cast<double>(number.find_first_of("123456789"));
    return point - first_digit +
               (number.find('-', mark) != std::string_view::npos ? -exponent : exponent) <
           0;
}

/// Reads a finite number, with an optional sign, from the front of `text` and removes it. The
/// locale plays no part, and a number too small to hold is 0.
template <typename Number> std::optional<Number> take_number(std::string_view& text) {
    const bool plus = text.starts_with('+') && !text.starts_with("+-");
    Number value = 0;
    const auto [end, error] =
        std::from_chars(text.data() + (plus ? 1 : 0), text.data() + text.size(), value);
    const bool is_zero = std::is_floating_point_v<Number> &&
                         error == std::errc::result_out_of_range &&
                         is_underflow({text.data(), end});
    if ((error != std::errc() && !is_zero) || !std::isfinite(static_cast<double>(value))) {
        return {};
    }
    text.remove_prefix(end - text.data());
    return value;
}

/// The number that is all of `text`.
template <typename Number> std::optional<Number> to_number(std::string_view text) {
    const auto value = take_number<Number>(text);
    return text.empty() ? value : std::nullopt;
}

} // namespace mercer::detail
