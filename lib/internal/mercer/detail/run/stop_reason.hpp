#pragma once

#include <mercer/summary.hpp>

namespace mercer::detail {

/// The inverse of `to_string`. Throws DataError if there is none of that name.
StopReason stop_reason_named(std::string_view name);

} // namespace mercer::detail
