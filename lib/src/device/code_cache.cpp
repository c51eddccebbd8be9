// A file holds its key, the code's hash and the code, so neither two keys with one name nor a
// damaged file can give the wrong code.

#include "device/code_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace mercer::detail {
namespace {

/// Empty if the user has none.
std::filesystem::path cache_folder() {
    const char* const chosen = std::getenv("XDG_CACHE_HOME");
    const char* const home = std::getenv("HOME");
    const std::filesystem::path base = chosen != nullptr && chosen[0] == '/'
                                           ? std::filesystem::path(chosen)
                                       : home != nullptr ? std::filesystem::path(home) / ".cache"
                                                         : "";
    if (!base.is_absolute()) {
        return {};
    }
    std::error_code ignored;
    std::filesystem::create_directories(base, ignored);
    const std::filesystem::path folder = base / "mercer";
    mkdir(folder.c_str(), S_IRWXU);
    // Its files are run, so nobody else may be able to write them.
    struct stat facts = {};
    const bool is_private = stat(folder.c_str(), &facts) == 0 && facts.st_uid == geteuid() &&
                            (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    return is_private ? folder : "";
}

std::string hash_text(std::string_view bytes) {
    return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

} // namespace

std::string compiled_once(const std::string& key, const std::function<std::string()>& compile) {
    const std::filesystem::path folder = cache_folder();
    if (folder.empty()) {
        return compile();
    }
    const std::string path = folder / (hash_text(key) + ".code");
    std::ostringstream stored;
    stored << std::ifstream(path, std::ios::binary).rdbuf();
    const std::string contents = stored.str();
    std::string code =
        contents.substr(std::min(contents.size(), key.size() + hash_text("").size()));
    if (contents == key + hash_text(code) + code) {
        return code;
    }
    code = compile();
    // Another process sees all of the file or none of it.
    std::string draft = path + "-XXXXXX";
    if (const int descriptor = mkstemp(draft.data()); descriptor >= 0) {
        close(descriptor);
        std::ofstream(draft, std::ios::binary) << key << hash_text(code) << code;
        std::error_code ignored;
        std::filesystem::rename(draft, path, ignored);
    }
    return code;
}

} // namespace mercer::detail
