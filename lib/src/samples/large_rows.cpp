#include <mercer/detail/require.hpp>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/run/temporary_file.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <sys/mman.h>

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
        const std::shared_ptr<void> memory = zeroed_memory(8 * count);
        auto* const values = static_cast<double*>(memory.get());
        fill(values);
        return {width, {values, static_cast<std::size_t>(count)}, memory};
    }
    // Its space is reserved, since a full disk would otherwise show as a signal.
    const TemporaryFile file(count, "a working copy of the samples");
    const std::shared_ptr<void> mapping = map_file(file.descriptor(), 8 * count, true);
    if (!mapping) {
        fail<Error>("a working copy of the samples, {} MB, cannot be mapped into memory",
                    count >> 17);
    }
    fill(static_cast<double*>(mapping.get()));
    return {width,
            {static_cast<const double*>(mapping.get()), static_cast<std::size_t>(count)},
            mapping};
}

} // namespace mercer::detail
