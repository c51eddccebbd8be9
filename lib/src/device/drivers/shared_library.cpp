#include "device/drivers/drivers.hpp"

#include <mercer/detail/require.hpp>

#include <dlfcn.h>

#include <filesystem>

namespace mercer::detail {

SharedLibrary::SharedLibrary(const std::string& file, std::string_view advice,
                             const std::string& folder)
    : file_(file), handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ != nullptr) {
        return;
    }
    const std::string cause = dlerror();
    if (!folder.empty()) {
        handle_ = dlopen((folder + "/" + file).c_str(), RTLD_NOW | RTLD_LOCAL);
    }
    if (handle_ == nullptr) {
        fail<Error>("{}; {}", cause, advice);
    }
}

void* SharedLibrary::find(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) {
        fail<Error>("{} has no function {}, so it is too old", file_, symbol);
    }
    return address;
}

std::string SharedLibrary::folder_of(const char* symbol) const {
    Dl_info found = {};
    dladdr(find(symbol), &found);
    return std::filesystem::path(found.dli_fname).parent_path();
}

} // namespace mercer::detail
