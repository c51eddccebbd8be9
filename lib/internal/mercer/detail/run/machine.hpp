#pragma once

#include <mercer/forward.hpp>

#include <filesystem>
#include <optional>

/// What the machine, and the limits on this process, allow.
#include <memory>

namespace mercer::detail {

/// Asks for huge pages, since faulting in small ones costs more than most work on them.
void prefer_huge_pages(void* start, Index bytes);
/// Zeros on such pages. A large block is not touched until it is used, by whichever thread uses it.
std::shared_ptr<void> zeroed_memory(Index bytes);

struct Quota {
    std::optional<Index> threads;
    std::optional<Index> memory;
};
/// What the control groups under `root` allow the process that `membership` describes.
Quota read_quota(const std::filesystem::path& root, const std::filesystem::path& membership);

/// The most threads that a call can have, whatever it asks for.
Index most_threads();
/// Whether the address space has a limit. The room under it is measured by the first Run, which
/// should then wait until the data is read.
bool limits_address_space();
Index default_threads();
Index default_memory();

} // namespace mercer::detail
