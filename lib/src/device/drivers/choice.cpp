// From a name to a device.

#include "device/drivers/drivers.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <algorithm>
#include <array>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/simd/simd.hpp>
#include <unistd.h>

namespace mercer::detail {
namespace {

/// CUDA or OpenCL, whose driver is asked for its devices once.
class Interface {
public:
    Interface(std::string_view prefix, Devices (*find)()) : prefix_(prefix), find_(find) {}

    std::string_view prefix() const { return prefix_; }

    const Devices& devices() {
        if (owner_ != 0 && owner_ != getpid()) { // the driver's threads did not come along
            fail<Error>("a forked process cannot use the {} driver that its parent started: start "
                        "the process anew, as Python's 'spawn' method does",
                        prefix_);
        }
        const std::lock_guard lock(finding_);
        if (devices_.empty() && absence_.empty()) {
            try {
                devices_ = find_();
                owner_ = getpid();
            } catch (const Error& error) {
                absence_ = fmt::format("{}: {}", prefix_, error.what());
            }
        }
        return devices_;
    }

    /// Why there are no devices, if there are none.
    const std::string& absence() const { return absence_; }

private:
    std::string_view prefix_;
    Devices (*find_)();
    std::mutex finding_;
    std::atomic<pid_t> owner_ = 0;
    Devices devices_;
    std::string absence_;
};

/// They are never destroyed, since a driver may be unloaded first.
std::array<Interface, 2>& interfaces() {
    static auto* const both = new std::array<Interface, 2>{
        Interface("cuda", find_cuda_devices), Interface("opencl", find_opencl_devices)};
    return *both;
}

/// CUDA comes before OpenCL, and then the device with the most units.
Device& best_gpu() {
    std::vector<std::string> reasons;
    for (Interface& interface : interfaces()) {
        Device* best = nullptr;
        for (const auto& device : interface.devices()) {
            const DeviceDescription& own = device->description();
            if (own.is_gpu && (best == nullptr || own.units > best->description().units)) {
                best = device.get();
            }
        }
        if (best != nullptr) {
            return *best;
        }
        reasons.push_back(interface.devices().empty()
                              ? interface.absence()
                              : interface.devices()[0]->title() + " is not a GPU");
    }
    fail<Error>("the device is 'gpu', but none was found. {}", fmt::join(reasons, ". "));
}

Device& named_device(std::string_view given, std::string_view name) {
    const std::size_t colon = name.find(':');
    const std::optional<Index> number =
        colon == std::string_view::npos ? 0 : to_number<Index>(name.substr(colon + 1));
    auto* const interface =
        std::ranges::find(interfaces(), name.substr(0, colon), &Interface::prefix);
    if (interface == interfaces().end() || !number || *number < 0) {
        fail<OptionError>(
            "the device is '{}', but must be cpu, gpu, cuda, opencl, cuda:N or opencl:N", given);
    }
    const Devices& devices = interface->devices();
    if (devices.empty()) {
        fail<Error>("the device '{}' is not available. {}", given, interface->absence());
    }
    if (*number >= std::ssize(devices)) {
        fail<Error>("there is no device '{}': the last one is {}", given, devices.back()->title());
    }
    return *devices[*number];
}

} // namespace

DeviceSurvey survey_devices() {
    DeviceSurvey survey;
    survey.devices.push_back(
        {.name = "cpu",
         .model = fmt::format("this machine's processor, with {}", simd::target()),
         .memory = default_memory(),
         .units = default_threads(),
         .is_gpu = false});
    for (Interface& interface : interfaces()) {
        for (const auto& device : interface.devices()) {
            survey.devices.push_back(device->description());
        }
        if (interface.devices().empty()) {
            survey.absences.push_back(interface.absence());
        }
    }
    return survey;
}

Device* open_device(std::string_view name) {
    std::string lower(name);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    if (lower == "cpu") {
        return nullptr;
    }
    Device& device = lower == "gpu" ? best_gpu() : named_device(name, lower);
    device.start();
    return &device;
}

} // namespace mercer::detail
