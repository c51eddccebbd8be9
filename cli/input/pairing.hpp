#pragma once

#include "input/inputs.hpp"

namespace mercer::cli {

/// Lines up two files that pair their rows by position. In a file of one column a missing value is
/// an empty line, so a row whose partner is missing is left out, and the first file gets a warning.
void pair_rows(Input& first, Input& second);

} // namespace mercer::cli
