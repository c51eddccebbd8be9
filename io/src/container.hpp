#pragma once

#include <mercer/forward.hpp>

#include <mercer/detail/files.hpp>

#include <filesystem>
#include <span>
#include <string>

namespace mercer::detail {

/// The two sections of a model file; docs/formats.md describes them.
struct Container {
    std::string description; ///< JSON.
    std::string arrays;
};

/// The bytes that go before the sections, the second of which comes in pieces.
std::string header_of(std::string_view description, std::span<const std::string_view> arrays);
/// Throws DataError unless the file is whole, unaltered and of a known version.
Container read_container(InputFile& file);

} // namespace mercer::detail
