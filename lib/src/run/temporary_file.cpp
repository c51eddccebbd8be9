#include <mercer/detail/require.hpp>
#include <mercer/detail/run/temporary_file.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace mercer::detail {
namespace {

void require_transferred(ssize_t bytes, std::size_t expected) {
    if (bytes != static_cast<ssize_t>(expected)) {
        fail<Error>("a temporary file cannot be used: {}",
                    std::generic_category().message(bytes < 0 ? errno : EIO));
    }
}

/// Gives the file its size, and returns 0 or an error number. Where the system can, it takes the
/// disk's space now, so that a full disk shows before the work.
int set_size(int descriptor, Index bytes) {
#ifdef __APPLE__
    return ftruncate(descriptor, bytes) == 0 ? 0 : errno;
#else
    return posix_fallocate(descriptor, 0, bytes);
#endif
}

} // namespace

TemporaryFile::TemporaryFile(Index count, const char* purpose) {
    std::string name = std::filesystem::temp_directory_path() / "mercer-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    const int status = descriptor_ < 0 ? errno : set_size(descriptor_, 8 * count);
    unlink(name.c_str());
    if (status != 0) {
        close(descriptor_);
        fail<Error>("{}, {} MB, cannot be made in {} (set TMPDIR): {}", purpose, count >> 17,
                    std::filesystem::temp_directory_path().string(),
                    std::generic_category().message(status));
    }
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

bool TemporaryFile::has_room(Index count) {
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
    const std::uintmax_t bytes = std::filesystem::space(folder, error).available;
    return !error && access(folder.c_str(), W_OK) == 0 &&
           bytes / 16 >= static_cast<std::uintmax_t>(count);
}

void TemporaryFile::write(Index first, std::span<const double> values) const {
    require_transferred(pwrite(descriptor_, values.data(), values.size_bytes(), 8 * first),
                        values.size_bytes());
}

void TemporaryFile::read(Index first, std::span<double> values) const {
    require_transferred(pread(descriptor_, values.data(), values.size_bytes(), 8 * first),
                        values.size_bytes());
}

} // namespace mercer::detail
