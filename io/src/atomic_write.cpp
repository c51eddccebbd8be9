#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

namespace mercer::detail {

namespace {

namespace fs = std::filesystem;

/// A new file beside the target, which takes the target's place on `commit` and is otherwise
/// removed. A device or a pipe cannot be replaced, so it is written directly.
class Replacement {
public:
    explicit Replacement(const fs::path& path) : name_(path.string()) {
        struct stat old = {};
        const bool exists = stat(path.c_str(), &old) == 0;
        if (exists && !S_ISREG(old.st_mode)) {
            descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
            require(descriptor_ >= 0);
            return;
        }
        require(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT && path.has_filename());
        target_ = exists ? fs::canonical(path) : path; // a link keeps pointing at the file
        const fs::path draft =
            target_.parent_path() / fmt::format(".mercer-{:08x}.tmp", std::random_device()());
        descriptor_ = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        require(descriptor_ >= 0);
        draft_ = draft;
        if (exists) {
            fchmod(descriptor_, old.st_mode);
        }
    }
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;

    ~Replacement() {
        close(descriptor_);
        if (!draft_.empty()) {
            unlink(draft_.c_str());
        }
    }

    void write(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
            require(written >= 0 || errno == EINTR);
            bytes.remove_prefix(std::max<ssize_t>(written, 0));
        }
    }

    void commit() {
        if (!draft_.empty()) {
            require(fsync(descriptor_) == 0 && rename(draft_.c_str(), target_.c_str()) == 0);
            draft_.clear();
        }
    }

private:
    void require(bool succeeded) const {
        if (!succeeded) {
            fail<Error>("{}: cannot be written: {}", name_, std::generic_category().message(errno));
        }
    }

    std::string name_;
    fs::path target_;
    fs::path draft_;
    int descriptor_ = -1;
};

} // namespace

void write_atomically(const fs::path& path, const std::vector<std::string_view>& pieces) {
    Replacement file(path);
    for (const std::string_view piece : pieces) {
        file.write(piece);
    }
    file.commit();
}

void require_writable(const fs::path& path) {
    if (std::error_code unknown;
        !fs::is_fifo(path, unknown)) { // closing a pipe would end its reader
        const Replacement trial(path);
    }
}

} // namespace mercer::detail
