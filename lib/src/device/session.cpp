#include "device/session.hpp"

#include "device/code/texts.hpp"
#include "device/samples.hpp"

#include <mercer/detail/run/machine.hpp>

#include <fmt/format.h>

#include <array>
#include <bit>

namespace mercer::detail {

Index DeviceSession::workspace() const {
    return std::min({device_.memory() / (8 * default_threads()),
                     device_.description().largest_buffer / 2, Index{1} << 30});
}

DeviceMemory DeviceSession::borrow(Index bytes) {
    const auto size =
        static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(std::max<Index>(bytes, 256))));
    const std::lock_guard lock(lending_);
    auto spare = spare_.extract(size);
    DeviceMemory memory = spare ? std::move(spare.mapped()) : device_.try_allocate(size);
    if (!memory) {
        spare_.clear();
        memory = device_.allocate(size);
    }
    return {memory.get(), [this, size, memory](void*) {
                const std::lock_guard returning(lending_);
                spare_.emplace(size, memory);
            }};
}

DeviceMemory DeviceSession::send(const void* data, Index bytes) {
    DeviceMemory memory = borrow(bytes);
    if (bytes > 0) {
        device_.upload(memory, 0, data, bytes);
    }
    return memory;
}

DeviceMemory DeviceSession::send(std::span<const std::int32_t> numbers) {
    return send(numbers.data(), static_cast<Index>(numbers.size_bytes()));
}

DeviceMemory DeviceSession::send(std::span<const double> numbers, Precision precision) {
    if (precision == Precision::f64) {
        return send(numbers.data(), 8 * std::ssize(numbers));
    }
    const std::vector<float> rounded(numbers.begin(), numbers.end());
    return send(rounded.data(), 4 * std::ssize(rounded));
}

DeviceMemory DeviceSession::constants(const std::vector<double>& numbers, Precision precision) {
    constexpr std::size_t most = 16; // learning has new ones at each step
    const std::pair key(
        precision, std::string(reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size()));
    const std::lock_guard lock(remembering_);
    if (!constants_.contains(key)) {
        if (constants_.size() == most) {
            constants_.clear();
        }
        constants_.emplace(key, send(numbers, precision));
    }
    return constants_.at(key);
}

void DeviceSession::launch_helper(const std::string& name, Precision precision, Index across,
                                  Index down,
                                  const std::vector<Device::Argument>& arguments) const {
    static const std::array sources = {source_preamble(Precision::f32) + device_code::helpers,
                                       source_preamble(Precision::f64) + device_code::helpers};
    device_.launch(sources[precision == Precision::f32 ? 0 : 1], name, across, down, arguments);
}

std::shared_ptr<DeviceSamples> DeviceSession::samples(const BoundKernel& reference,
                                                      const BoundKernel& other,
                                                      Precision precision) {
    const std::lock_guard lock(remembering_);
    std::erase_if(known_,
                  [](const Known& own) { return own.reference.expired() || own.other.expired(); });
    for (const Known& own : known_) {
        if (own.reference.lock() == reference.identity() && own.other.lock() == other.identity() &&
            own.precision == precision) {
            return own.samples;
        }
    }
    known_.push_back({reference.identity(), other.identity(), precision,
                      std::make_shared<DeviceSamples>(reference, other, precision, *this)});
    return known_.back().samples;
}

const std::string& source_preamble(Precision precision) {
    const auto text = [](std::string_view real) {
        return fmt::format("#define real {}\n#define ITEMS {}\n#define BAND {}\n{}", real,
                           Device::items, DeviceSession::band, device_code::common);
    };
    static const std::array both = {text("float"), text("double")};
    return both[precision == Precision::f32 ? 0 : 1];
}

} // namespace mercer::detail
