#include <mercer/detail/machine.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/storage.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace mercer::detail {

std::shared_ptr<void> map_file(int descriptor, Index bytes, bool writable) {
    void* const start =
        mmap(nullptr, bytes, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    return {start, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

DenseRows filled_rows(Index size, Index width, const std::function<void(double*)>& fill) {
    const Index count = size * width;
    if (count < default_memory() / 64) {
        std::vector<double> values(count);
        fill(values.data());
        return owning_rows(std::move(values), width);
    }
    std::string name = std::filesystem::temp_directory_path() / "mercer-XXXXXX";
    const int descriptor = mkstemp(name.data());
    unlink(name.c_str());
    // Reserved now, since a full disk would otherwise show as a signal.
    const int status = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, 8 * count);
    const std::shared_ptr<void> mapping =
        status == 0 ? map_file(descriptor, 8 * count, true) : nullptr;
    close(descriptor);
    if (!mapping) {
        fail<Error>("a working copy of the samples, {} MB, cannot be made in {} (set TMPDIR): {}",
                    count >> 17, std::filesystem::temp_directory_path().string(),
                    std::generic_category().message(status != 0 ? status : ENOMEM));
    }
    fill(static_cast<double*>(mapping.get()));
    return {width,
            {static_cast<const double*>(mapping.get()), static_cast<std::size_t>(count)},
            mapping};
}

} // namespace mercer::detail
