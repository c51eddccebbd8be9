#pragma once

#include "commands/commands.hpp"

namespace mercer::cli {

/// `mercer explain` with `--rows` or `--row`.
Status explain_rows(const Flags& flags);

} // namespace mercer::cli
