#pragma once

#include <mercer/detail/run/run.hpp>
#include <mercer/detail/table/cells.hpp>

namespace mercer::detail {

/// Cuts the text from `start` on into cells, on the run's threads, and takes their quotes off in
/// place. A quote is special only at the start of a cell, and whatever follows the closing one
/// belongs to the cell, as in spreadsheets and pandas. A space as the separator stands for any run
/// of blanks. A quote that is never closed is an error only if `file` is given.
Cells split_cells(const TextBuffer& text, Index start, char separator, const std::string* file,
                  const Run& run);

} // namespace mercer::detail
