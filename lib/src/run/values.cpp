#include <mercer/detail/indices.hpp>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/run/values.hpp>

#include <cstdlib>
#include <new>

namespace mercer::detail {

namespace {

struct Pool {
    std::vector<Buffer> buffers;
    std::size_t lent = 0;
};

thread_local Pool pool;

} // namespace

Buffer::Buffer(Index size, Precision precision) {
    constexpr Index line = 64;
    // A huge page is cleared whole, and in a virtual machine it is mostly new to the host too. That
    // costs a short fit, which touches only the start of its cache, more than it saves.
    constexpr Index in_small_pages = 64 << 20;
    const Index wanted = std::max<Index>(size * bytes_of(precision), 1);
    const Index bytes = round_up(wanted, line);
    void* start = nullptr;
    if (posix_memalign(&start, line, bytes) != 0) {
        throw std::bad_alloc();
    }
    memory_.reset(start);
    if (bytes > in_small_pages) {
        prefer_huge_pages(static_cast<std::byte*>(start) + in_small_pages, bytes - in_small_pages);
    }
    values_ = {memory_.get(), size, precision};
}

void Buffer::Free::operator()(void* memory) const { std::free(memory); }

Scratch::Scratch(Index size, Precision precision) {
    if (pool.lent == pool.buffers.size()) {
        pool.buffers.emplace_back();
    }
    Buffer& buffer = pool.buffers[pool.lent];
    if (buffer.values().data == nullptr || buffer.values().bytes() < size * bytes_of(precision)) {
        buffer = Buffer(size, precision);
    }
    ++pool.lent;
    values_ = {buffer.values().data, size, precision};
}

Scratch::~Scratch() { --pool.lent; }

} // namespace mercer::detail
