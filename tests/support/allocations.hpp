#pragma once

#include <mercer/forward.hpp>

/// The test program counts what passes through malloc, unless a sanitizer does.
namespace mercer::test {

/// The bytes that are allocated now.
Index allocated_bytes();
/// The most that were allocated at once since the last call.
Index take_peak_bytes();

} // namespace mercer::test
