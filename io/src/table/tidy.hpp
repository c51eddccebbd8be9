#pragma once

#include <mercer/detail/table/table_data.hpp>

/// Rows that lie among a table's data, but are not data or are not whole. Each step says in the
/// table's warnings what it did.
namespace mercer::detail {

/// Whether the row of `cells` at `position` in `rows` gives units or types for the names above it.
bool is_row_of_units(const Cells& cells, IndexSpan rows, Index position, Index width);

/// Leaves out the totals, averages and notes that follow the data.
void drop_closing_rows(TableData& table);

/// Accepts rows that lack their last cells, if `may_be_short`. Throws DataError for one that is too
/// long, or whose cells have slid to the left.
void check_row_lengths(TableData& table, bool may_be_short);

/// Notes empty rows between the data, formulas' errors, and quotes that may have swallowed rows.
void note_gaps(TableData& table, char separator, const Run& run);

} // namespace mercer::detail
