#include "device/samples.hpp"

namespace mercer::detail {

DeviceMemory DeviceSamples::records(const Selection& selection, Index first, Index count,
                                    const Run& run) {
    const IndexSpan places = IndexSpan(selection.places).subspan(first, count);
    const std::span<const double> shifts = selection.shifts.empty()
                                               ? std::span<const double>()
                                               : std::span(selection.shifts).subspan(first, count);
    DeviceMemory result = session_.borrow(count * record_bytes());
    if (const DeviceMemory all = resident(*selection.kernel, count, run)) {
        session_.launch_helper(
            "gather", precision_, count, 1,
            {all, layout_.size(),
             session_.send(std::vector<std::int32_t>(places.begin(), places.end())),
             session_.send(shifts, precision_), shifts.empty() ? -1 : layout_.shift_at(), result});
    } else {
        upload(*selection.kernel, places, shifts, result, run);
    }
    return result;
}

DeviceMemory DeviceSamples::resident(const BoundKernel& kernel, Index count, const Run& run) {
    const Index size = kernel.samples().size();
    Resident& own = residents_[kernel.identity().get() == reference_ ? 0 : 1];
    if (const std::lock_guard lock(mutex_);
        (own.streamed += count) <= size || std::exchange(own.is_claimed, true)) {
        return own.records;
    }
    Device& device = session_.device();
    const Index bytes = size * record_bytes();
    DeviceMemory all =
        device.used() + bytes <= device.memory() / 2 ? device.try_allocate(bytes) : nullptr;
    if (all) {
        upload(kernel, sequence(size), {}, all, run);
    }
    const std::lock_guard lock(mutex_);
    return own.records = std::move(all);
}

void DeviceSamples::upload(const BoundKernel& kernel, IndexSpan places,
                           std::span<const double> shifts, const DeviceMemory& to,
                           const Run& run) const {
    const Index size = layout_.size();
    const Index batch =
        std::clamp<Index>(transfer_bytes(run) / record_bytes(), 1, std::ssize(places));
    const Index step = divide_up(1 << 14, size);
    const Buffer room(batch * size, precision_);
    for (Index first = 0; first < std::ssize(places); first += batch) {
        run.check();
        const Index count = std::min(batch, std::ssize(places) - first);
        run.parallel(divide_up(count, step), static_cast<double>(4 * step * size),
                     [&](Index piece) {
                         const Index top = piece * step;
                         const Index height = std::min(step, count - top);
                         layout_.write(kernel, places.subspan(first + top, height),
                                       room.values().slice(top * size, height * size));
                     });
        for (Index k = 0; k < count && !shifts.empty(); ++k) {
            room.values().set(k * size + layout_.shift_at(), shifts[first + k]);
        }
        session_.device().upload(to, first * record_bytes(), room.values().data,
                                 count * record_bytes());
    }
}

} // namespace mercer::detail
