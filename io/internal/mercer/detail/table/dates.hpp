#pragma once

#include <mercer/io/table.hpp>

namespace mercer::detail {

/// What a cell says of a moment.
struct Moment {
    /// Days since 1970 in UTC, if the day is read before the month and if it is read after. One is
    /// NaN where that reading is impossible. They differ only for a date such as 03/04/2024.
    double day_first, month_first;

    double in(DateOrder order) const {
        return order == DateOrder::day_first ? day_first : month_first;
    }
};

/// A date, a time of day or both, in any ordinary spelling. A bare number is one only as yyyymmdd.
std::optional<Moment> parse_moment(std::string_view cell);

} // namespace mercer::detail
