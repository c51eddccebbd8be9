#pragma once

#include <mercer/detail/device/device.hpp>
#include <mercer/detail/run/run.hpp>

namespace mercer::detail {

class BoundKernel;
class DeviceSamples;

/// What one call keeps on a device: spare buffers, and the samples that it uses again and again.
/// Any thread may use it.
class DeviceSession {
public:
    explicit DeviceSession(Device& device) : device_(device) { device.tidy(); }

    Device& device() const { return device_; }

    /// The bytes that one operation may use on the device. All threads may have one under way.
    Index workspace() const;

    /// Memory that goes back to the session with its last copy, which must not outlive it. Commands
    /// run in order, so those already given may still use it.
    DeviceMemory borrow(Index bytes);

    /// A copy on the device, in that precision.
    DeviceMemory send(std::span<const double> numbers, Precision precision);
    DeviceMemory send(std::span<const std::int32_t> numbers);
    DeviceMemory send(const void* data, Index bytes);

    /// The same as `send`, for a few numbers that nothing writes to and that are likely to come
    /// again.
    DeviceMemory constants(const std::vector<double>& numbers, Precision precision);

    /// Runs an entry of `helpers.cl`.
    void launch_helper(const std::string& name, Precision precision, Index across, Index down,
                       const std::vector<Device::Argument>& arguments) const;

    /// The same object for as long as both collections live.
    std::shared_ptr<DeviceSamples> samples(const BoundKernel& reference, const BoundKernel& other,
                                           Precision precision);

    /// The columns, or features, in one line of groups of the helpers that loop.
    static constexpr Index band = 8;

private:
    struct Known {
        std::weak_ptr<const void> reference, other;
        Precision precision;
        std::shared_ptr<DeviceSamples> samples;
    };

    Device& device_;
    std::mutex lending_;
    std::multimap<Index, DeviceMemory> spare_; ///< By size.
    std::mutex remembering_;
    std::map<std::pair<Precision, std::string>, DeviceMemory> constants_; ///< By their bytes.
    std::vector<Known> known_;
};

/// The start of every source in that precision.
const std::string& source_preamble(Precision precision);

/// The most that an operation on a device holds in the host's memory at a time.
inline Index transfer_bytes(const Run& run) { return std::max<Index>(run.batch_bytes(), 1 << 18); }

} // namespace mercer::detail
