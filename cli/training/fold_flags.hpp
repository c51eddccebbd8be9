#pragma once

#include "input/inputs.hpp"

#include <mercer/algorithms/tuning.hpp>

namespace mercer::cli {

/// Those that say how a search divides the rows.
std::vector<Flag> fold_flags();

/// Sets the options that need no data. Throws OptionError for flags that cannot go together.
void choose_folds(const Flags& flags, TuneOptions& options);

/// Sets the groups and the given folds, from the columns or files that the flags name.
void read_folds(const Flags& flags, const Input& data, TuneOptions& options);

} // namespace mercer::cli
