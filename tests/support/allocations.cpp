#include "support/allocations.hpp"

#include <malloc.h>

#include <atomic>
#include <cerrno>

namespace mercer::test {
namespace {

std::atomic<Index> live_bytes = 0;
std::atomic<Index> peak_bytes = 0;

} // namespace

Index allocated_bytes() { return live_bytes; }
Index take_peak_bytes() { return peak_bytes.exchange(live_bytes); }

} // namespace mercer::test

#ifndef MERCER_SANITIZED

namespace {

void* counted(void* block) {
    using namespace mercer::test;
    const mercer::Index now = live_bytes += static_cast<mercer::Index>(malloc_usable_size(block));
    for (mercer::Index peak = peak_bytes;
         now > peak && !peak_bytes.compare_exchange_weak(peak, now);) {
    }
    return block;
}

void* uncounted(void* block) {
    mercer::test::live_bytes -= static_cast<mercer::Index>(malloc_usable_size(block));
    return block;
}

} // namespace

// The C library's allocator goes by these names too, so that a program can stand in front of it.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) noexcept { return counted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept { return counted(__libc_calloc(count, size)); }
void* realloc(void* block, size_t size) noexcept {
    return counted(__libc_realloc(uncounted(block), size));
}
void* memalign(size_t alignment, size_t size) noexcept {
    return counted(__libc_memalign(alignment, size));
}
void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }
int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
    *block = memalign(alignment, size);
    return *block != nullptr ? 0 : ENOMEM;
}
void free(void* block) noexcept { __libc_free(uncounted(block)); }
}

#endif
