// What CUDA and OpenCL share: the accounts of memory and traffic, and the compiled programs.

#include <mercer/detail/device/device.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {

std::string Device::title() const {
    return fmt::format("{} ({})", description_.name, description_.model);
}

void Device::start() {
    if (is_started_) {
        return;
    }
    const std::lock_guard lock(launching_);
    if (!is_started_) {
        make_context();
        is_started_ = true;
    }
}

DeviceMemory Device::try_allocate(Index bytes) {
    if (used_ + bytes > memory_) {
        tidy(true);
    }
    if (bytes > description_.largest_buffer || used_ + bytes > memory_) {
        return nullptr;
    }
    void* handle = take(bytes);
    if (handle == nullptr) { // other programs hold the rest
        tidy(true);
        handle = take(bytes);
    }
    if (handle == nullptr) {
        return nullptr;
    }
    used_ += bytes;
    return {handle, [this, bytes](void* own) {
                release(own);
                used_ -= bytes;
            }};
}

DeviceMemory Device::allocate(Index bytes) {
    DeviceMemory memory = try_allocate(bytes);
    if (!memory) {
        refuse_memory();
    }
    return memory;
}

void Device::keep(const std::shared_ptr<const void>& owner, std::string key, DeviceMemory memory,
                  Index bytes) {
    const std::lock_guard lock(keeping_);
    kept_.push_back({owner, std::move(key), std::move(memory), bytes});
    const auto add = [](Index sum, const Kept& own) { return sum + own.bytes; };
    while (std::accumulate(kept_.begin(), kept_.end(), Index{0}, add) > most_kept()) {
        kept_.erase(kept_.begin());
    }
}

DeviceMemory Device::kept(const std::shared_ptr<const void>& owner, const std::string& key) {
    const std::lock_guard lock(keeping_);
    const auto found = std::ranges::find_if(
        kept_, [&](const Kept& own) { return own.key == key && own.owner.lock() == owner; });
    return found != kept_.end() ? found->memory : nullptr;
}

void Device::tidy(bool frees_all) {
    const std::lock_guard lock(keeping_);
    std::erase_if(kept_, [&](const Kept& own) { return frees_all || own.owner.expired(); });
}

void Device::upload(const DeviceMemory& to, Index offset, const void* from, Index bytes) {
    write(to, offset, from, bytes);
    ++traffic_.uploads;
    traffic_.uploaded_bytes += bytes;
}

void Device::download(const DeviceMemory& from, void* to, Index bytes) {
    read(from, to, bytes);
    ++traffic_.downloads;
}

void Device::refuse_memory() const {
    fail<Error>("the device {} is out of memory, with {} of its {} MB held by Mercer: close other "
                "programs that use it, or lower the threads or the rank",
                title(), used_ >> 20, memory_ >> 20);
}

void Device::launch(const std::string& source, const std::string& name, Index across, Index down,
                    const std::vector<Argument>& arguments) {
    const std::lock_guard lock(launching_);
    auto found = compiled_.find(source);
    if (found == compiled_.end()) {
        found = compiled_.emplace(source, Compiled{compile(source)}).first;
    }
    void*& entry = found->second.entries[name];
    if (entry == nullptr) {
        entry = find_entry(found->second.program, name);
    }
    enqueue(entry, across, down, arguments);
    ++traffic_.launches;
}

std::vector<std::string> Device::sources() const {
    const std::lock_guard lock(launching_);
    std::vector<std::string> all;
    for (const auto& entry : compiled_) {
        all.push_back(entry.first);
    }
    return all;
}

} // namespace mercer::detail
