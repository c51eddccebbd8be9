#pragma once

#include <mercer/detail/table/table_data.hpp>

/// Numbers that are written with their unit, such as `12 kg`. No unit is ever converted.
namespace mercer::detail {

struct Measurement {
    std::string_view number; ///< It may be a word for a missing one, as in `null kg`.
    std::string_view unit;
};

/// A cell that is no number with a unit comes back whole as `number`, with an empty unit.
Measurement split_unit(std::string_view cell);

/// Letter case and a plural's s do not count, except that `mW` is not `MW`.
bool is_same_unit(std::string_view first, std::string_view second);

/// Whether the cell belongs in a column of that unit. A zero, or a missing value, need not have it.
bool suits_unit(const Measurement& cell, std::string_view unit);

/// The unit of the column's first number that is not a bare zero. It is empty if that has none.
std::string_view unit_of(const TableData& table, Index column);

/// Whether the column has over five different numbers, all with one unit. Fewer are categories.
bool has_measurements(const TableData& table, Index column);

} // namespace mercer::detail
