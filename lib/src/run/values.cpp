#include <mercer/detail/indices.hpp>
#include <mercer/detail/run/values.hpp>

#include <sys/mman.h>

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
    constexpr Index huge_page = 2 << 20;
    const Index wanted = std::max<Index>(size * bytes_of(precision), 1);
    const Index alignment = wanted >= 2 * huge_page ? huge_page : line;
    const Index bytes = round_up(wanted, line);
    void* start = nullptr;
    if (posix_memalign(&start, alignment, bytes) != 0) {
        throw std::bad_alloc();
    }
    memory_.reset(start);
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) {
        madvise(memory_.get(), bytes, MADV_HUGEPAGE);
    }
#endif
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
