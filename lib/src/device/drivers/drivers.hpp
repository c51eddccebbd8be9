#pragma once

#include <mercer/detail/device/device.hpp>

namespace mercer::detail {

using Devices = std::vector<std::unique_ptr<Device>>;

/// Each gives at least one device, not yet started, or throws an Error that says why it has none.
Devices find_cuda_devices();
Devices find_opencl_devices();

/// A library that is opened when it is first needed, so that Mercer runs without it. It stays open.
class SharedLibrary {
public:
    /// Looks where the system does, and then in `folder`. Throws an Error that ends in `advice`.
    SharedLibrary(const std::string& file, std::string_view advice, const std::string& folder = {});

    void* find(const char* symbol) const;
    /// The folder that the library with that symbol was loaded from.
    std::string folder_of(const char* symbol) const;

private:
    std::string file_;
    void* handle_;
};

} // namespace mercer::detail

#define MERCER_QUOTE(text) #text

/// Declares the member `member` as `function` in the member `library`. The function's header gives
/// its type and, where it is a macro, the version of its symbol.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name that is declared
#define MERCER_IMPORT(member, function)                                                            \
    decltype(&(function)) member =                                                                 \
        reinterpret_cast<decltype(&(function))>(library.find(MERCER_QUOTE(function)))
// NOLINTEND(bugprone-macro-parentheses)
