#pragma once

#include "support/support.hpp"

#include <mercer/detail/device/device.hpp>

#include <set>

namespace mercer::test {

/// The device that MERCER_TEST_DEVICE names, by default the first of OpenCL's.
class OnDevice {
public:
    static std::string name() {
        const char* const given = std::getenv("MERCER_TEST_DEVICE");
        return given != nullptr ? given : "opencl";
    }

    /// Whether `work` launches anything on the device.
    bool launches(const std::function<void()>& work) const {
        const Index before = device->traffic().launches;
        work();
        return device->traffic().launches > before;
    }

    /// Where the CUDA layer is built, NVRTC must take every source that OpenCL has run.
    void teardown() const {
        device->limit_memory(device->description().memory);
        static std::set<std::string> done;
        const bool compiles = std::string_view(MERCER_DEVICE_LAYERS).starts_with("CUDA") &&
                              device->description().name.starts_with("opencl");
        for (const std::string& source : device->sources()) {
            if (compiles && done.insert(source).second) {
                for (const int capability : {80, 90}) {
                    BOOST_TEST(detail::compile_for_cuda(source, capability).starts_with("\177ELF"));
                }
            }
        }
    }

    Control control{.device = name()};
    detail::Device* device = detail::open_device(control.device);
};

} // namespace mercer::test
