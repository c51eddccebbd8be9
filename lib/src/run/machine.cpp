#include <mercer/detail/dense/blas.hpp>
#include <mercer/detail/indices.hpp>
#include <mercer/detail/run/machine.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

namespace mercer::detail {

namespace {

/// The file's leading positive numbers: none for "max", "-1" or a missing file.
Indices limits_in(const std::filesystem::path& file) {
    std::ifstream stream(file);
    Indices numbers;
    for (Index number = 0; stream >> number && number > 0;) {
        numbers.push_back(number);
    }
    return numbers;
}

void lower(std::optional<Index>& limit, Index value) {
    limit = std::min(limit.value_or(value), value);
}

const Quota& own_quota() {
    static const Quota quota = read_quota("/sys/fs/cgroup", "/proc/self/cgroup");
    return quota;
}

/// Under `ulimit -v` or `ulimit -d`: the threads that there is room for, and the room they leave.
Quota measure_address_space() {
    // Each later thread also maps a stack and a heap of its own.
    constexpr Index thread_bytes = blas::buffer_bytes + (Index{72} << 20);
    Index pages = 0; // in use
    Index data_pages = 0;
    Index other = 0;
    std::ifstream("/proc/self/statm") >> pages >> other >> other >> other >> other >> data_pages;
    std::optional<Index> room;
    for (const auto& [resource, used] : {std::pair{RLIMIT_AS, pages}, {RLIMIT_DATA, data_pages}}) {
        if (rlimit limit = {};
            getrlimit(resource, &limit) == 0 && limit.rlim_cur < rlim_t{1} << 62) {
            lower(room, static_cast<Index>(limit.rlim_cur) - used * sysconf(_SC_PAGE_SIZE));
        }
    }
    if (!room) {
        return {};
    }
    const Index threads =
        std::clamp<Index>(*room / 2 / thread_bytes, 1, tbb::info::default_concurrency());
    const bool has_buffer = *room > blas::buffer_bytes + (Index{8} << 20);
    blas::map_buffers(has_buffer ? threads : 0);
    const Index taken = has_buffer ? blas::buffer_bytes + (threads - 1) * thread_bytes : 0;
    return {threads, std::max<Index>(*room - taken, 2)};
}

const Quota& address_space() {
    static const Quota quota = measure_address_space();
    return quota;
}

} // namespace

Quota read_quota(const std::filesystem::path& root, const std::filesystem::path& membership) {
    // A line is "number:controllers:group". Version 2 names no controllers, and version 1 has a
    // folder for each. A container sees its own group as the root, and no folder below it.
    std::map<std::string, std::filesystem::path> groups = {{"", ""}, {"cpu", ""}, {"memory", ""}};
    std::ifstream lines(membership);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t first = line.find(':') + 1;
        const std::size_t last = line.find(':', first);
        const std::string controllers = "," + line.substr(first, last - first) + ",";
        for (auto& [name, group] : groups) {
            if (controllers.find("," + name + ",") != std::string::npos) {
                group = std::filesystem::path(line.substr(last + 1)).relative_path();
            }
        }
    }

    Quota quota;
    for (auto [name, group] : groups) { // the limits of all its ancestors hold too
        for (bool done = false; !done; group = group.parent_path()) {
            const std::filesystem::path folder = root / name / group;
            Indices cpu; // time allowed, and in what period
            for (const char* file : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
                std::ranges::copy(limits_in(folder / file), std::back_inserter(cpu));
            }
            if (cpu.size() == 2) {
                lower(quota.threads, divide_up(cpu[0], cpu[1]));
            }
            for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
                for (const Index bytes : limits_in(folder / file)) {
                    lower(quota.memory, bytes);
                }
            }
            done = !group.has_relative_path();
        }
    }
    return quota;
}

Index most_threads() { // with more, oneTBB would print a warning
    const auto allowed = static_cast<Index>(
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
    return std::min(allowed, address_space().threads.value_or(allowed));
}

bool limits_address_space() {
    return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
        rlimit limit = {};
        return getrlimit(resource, &limit) == 0 && limit.rlim_cur < rlim_t{1} << 62;
    });
}

Index default_threads() {
    static const Index allowed = tbb::info::default_concurrency();
    return std::min(allowed, own_quota().threads.value_or(allowed));
}

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = 2 << 20;
    auto left = static_cast<std::size_t>(bytes);
    if (std::align(huge_page, huge_page, start, left) != nullptr) {
        madvise(start, left / huge_page * huge_page, MADV_HUGEPAGE);
    }
#endif
}

std::shared_ptr<void> zeroed_memory(Index bytes) {
    void* const start = std::calloc(static_cast<std::size_t>(bytes) + 1, 1);
    if (start == nullptr) {
        throw std::bad_alloc();
    }
    prefer_huge_pages(start, bytes);
    return {start, std::free};
}

Index default_memory() {
    static const Index installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
    return std::min({installed, own_quota().memory.value_or(installed),
                     address_space().memory.value_or(installed)}) /
           2;
}

} // namespace mercer::detail
