#pragma once

#include <functional>
#include <string>

namespace mercer::detail {

/// What `compile` gives for `key`, which holds all that the result depends on. It is kept in the
/// user's cache folder for later processes. A folder that cannot be used only costs the time.
std::string compiled_once(const std::string& key, const std::function<std::string()>& compile);

} // namespace mercer::detail
