#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/detail/run/values.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

namespace mercer::detail {

struct DeviceDescription {
    std::string name;  ///< As `Control::device` takes it, such as `cuda:0`.
    std::string model; ///< As its driver gives it.
    Index memory = 0;
    Index largest_buffer = 0;
    Index units = 1; ///< How many groups of work items it runs side by side.
    bool is_gpu = true;
};

/// The driver's handle of some memory on a device, which is freed with the last copy.
using DeviceMemory = std::shared_ptr<void>;

/// A column-major matrix on a device, or its transpose. The distances count numbers, not bytes.
struct DeviceView {
    DeviceMemory memory;
    Index first;
    Index stride;
    bool is_transposed = false;
};

/// c = a·b, or c += a·b, where a is rows × depth and b is depth × columns.
struct DeviceProduct {
    Index rows, columns, depth;
    DeviceView a, b, c;
    bool adds = false;
    Precision precision = Precision::f64;
};

/// All that Mercer asks of CUDA or OpenCL. Any thread may call it, commands take effect in the
/// order of their calls, and every failure throws Error.
class Device {
public:
    /// The work items in every group.
    static constexpr Index items = 128;

    /// A number is an `int` on the device. Null memory is a null pointer.
    using Argument = std::variant<DeviceMemory, Index>;

    explicit Device(DeviceDescription description)
        : description_(std::move(description)), memory_(description_.memory) {}
    virtual ~Device() = default;

    const DeviceDescription& description() const { return description_; }
    /// Such as `cuda:0 (NVIDIA H100)`.
    std::string title() const;

    /// Makes the driver's context. It comes before the calls below, and later calls do nothing.
    void start();

    /// The bytes that Mercer may hold, and those that it does.
    Index memory() const { return memory_; }
    Index used() const { return used_; }
    /// Makes it act as a device with less memory.
    void limit_memory(Index bytes) { memory_ = bytes; }

    /// Keeps some memory for later calls, under a key, for as long as `owner` lives. All that is
    /// kept stays within `most_kept`, and is given up when an allocation needs the room.
    void keep(const std::shared_ptr<const void>& owner, std::string key, DeviceMemory memory,
              Index bytes);
    /// Null if it is not kept.
    DeviceMemory kept(const std::shared_ptr<const void>& owner, const std::string& key);
    Index most_kept() const { return memory_ / 8; }
    /// Frees what is kept for owners that are gone, or all of it.
    void tidy(bool frees_all = false);

    /// Null if there is no room.
    DeviceMemory try_allocate(Index bytes);
    DeviceMemory allocate(Index bytes);

    /// The host's memory may be used again as soon as either returns.
    void upload(const DeviceMemory& to, Index offset, const void* from, Index bytes);
    void download(const DeviceMemory& from, void* to, Index bytes);

    /// Runs the entry `name` of `source`, which is compiled on first use, on a grid of groups.
    void launch(const std::string& source, const std::string& name, Index across, Index down,
                const std::vector<Argument>& arguments);

    /// By cuBLAS or CLBlast, which is opened on first use.
    virtual void multiply(const DeviceProduct& product) = 0;

    /// Returns when every command so far is done.
    virtual void wait() = 0;

    /// What it has been asked to do so far. Each upload and download makes the host wait.
    struct Traffic {
        std::atomic<Index> launches = 0;
        std::atomic<Index> uploads = 0;
        std::atomic<Index> uploaded_bytes = 0;
        std::atomic<Index> downloads = 0;
    };
    const Traffic& traffic() const { return traffic_; }
    /// Every source that it has compiled.
    std::vector<std::string> sources() const;

protected:
    [[noreturn]] void refuse_memory() const;

private:
    virtual void make_context() = 0;
    virtual void* take(Index bytes) = 0; ///< Null if there is no room.
    virtual void release(void* handle) noexcept = 0;
    virtual void write(const DeviceMemory& to, Index offset, const void* from, Index bytes) = 0;
    virtual void read(const DeviceMemory& from, void* to, Index bytes) = 0;
    virtual void* compile(const std::string& source) = 0;
    virtual void* find_entry(void* program, const std::string& name) = 0;
    /// Never called by two threads at once.
    virtual void enqueue(void* entry, Index across, Index down,
                         const std::vector<Argument>& arguments) = 0;

    struct Compiled {
        void* program;
        std::map<std::string, void*> entries = {};
    };

    struct Kept {
        std::weak_ptr<const void> owner;
        std::string key;
        DeviceMemory memory;
        Index bytes;
    };

    DeviceDescription description_;
    std::atomic<Index> memory_;
    std::atomic<Index> used_ = 0;
    Traffic traffic_;
    std::mutex keeping_;
    std::vector<Kept> kept_; ///< The oldest first.
    mutable std::mutex launching_;
    std::atomic<bool> is_started_ = false;
    std::map<std::string, Compiled> compiled_;
};

struct DeviceSurvey {
    std::vector<DeviceDescription> devices;
    std::vector<std::string> absences; ///< Why CUDA or OpenCL has none.
};

/// The CPU comes first.
DeviceSurvey survey_devices();

/// The started device that `Control::device` names, or null for the CPU. It lasts as long as the
/// process. Throws OptionError for a name of the wrong form, and Error if there is no such device.
Device* open_device(std::string_view name);

/// The machine code of `source` for a CUDA compute capability, such as 90; or PTX, which the driver
/// finishes, for one that NVRTC does not know. Throws Error for one that is older than all that it
/// knows. It needs no GPU.
std::string compile_for_cuda(const std::string& source, int capability);

} // namespace mercer::detail
