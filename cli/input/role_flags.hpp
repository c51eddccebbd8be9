#pragma once

#include "input/inputs.hpp"

namespace mercer::cli {

/// What `--spellings` says.
std::optional<bool> keeps_case(const Flags& flags);
detail::RoleRequest requested_roles(const Flags& flags, const Reading& reading);

} // namespace mercer::cli
