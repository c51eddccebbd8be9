#include "device/samples.hpp"

#include <fmt/format.h>

namespace mercer::detail {

DeviceMemory DeviceSamples::records(const Selection& selection, Index first, Index count,
                                    const Run& run) {
    const IndexSpan places = IndexSpan(selection.places).subspan(first, count);
    const std::span<const double> shifts = selection.shifts.empty()
                                               ? std::span<const double>()
                                               : std::span(selection.shifts).subspan(first, count);
    DeviceMemory all = resident(selection, count, run);
    const void* const identity = selection.kernel->identity().get();
    if (all && shifts.empty()) {
        const auto is_gap = [](Index a, Index b) { return b != a + 1; };
        if (places[0] == 0 && std::ranges::adjacent_find(places, is_gap) == places.end()) {
            return all;
        }
        if (DeviceMemory known = recall(identity, places)) {
            return known;
        }
    }
    DeviceMemory result = session_.borrow(count * record_bytes());
    if (all) {
        session_.launch_helper(
            "gather", precision_, count, 1,
            {all, layout_.size(),
             session_.send(std::vector<std::int32_t>(places.begin(), places.end())),
             session_.send(shifts, precision_), shifts.empty() ? -1 : layout_.shift_at(), result});
        if (shifts.empty()) {
            remember({identity, {places.begin(), places.end()}, result});
        }
    } else {
        upload(*selection.kernel, places, shifts, result, run);
    }
    return result;
}

DeviceMemory DeviceSamples::recall(const void* identity, IndexSpan places) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(gathered_, [&](const Gathered& own) {
        return own.identity == identity && std::ranges::equal(own.places, places);
    });
    if (found == gathered_.end()) {
        return nullptr;
    }
    std::rotate(found, found + 1, gathered_.end());
    return gathered_.back().records;
}

void DeviceSamples::remember(Gathered gathered) {
    constexpr std::size_t most =
        3; // a round's working set, the part that moved, and all that are active
    const std::lock_guard lock(mutex_);
    if (gathered_.size() == most) {
        gathered_.erase(gathered_.begin());
    }
    gathered_.push_back(std::move(gathered));
}

std::string DeviceSamples::layout_key() const {
    std::string key = std::to_string(bytes_of(precision_));
    for (const RecordLayout::Part& part : layout_.parts()) {
        key += fmt::format(" {}", part.width);
    }
    return key;
}

DeviceMemory DeviceSamples::resident(const Selection& selection, Index count, const Run& run) {
    const BoundKernel& kernel = *selection.kernel;
    Device& device = session_.device();
    const Index size = kernel.samples().size();
    const Index bytes = size * record_bytes();
    const bool is_reference = kernel.identity().get() == reference_;
    const bool may_be_kept = is_reference && bytes <= device.most_kept();
    Resident& own = residents_[is_reference ? 0 : 1];
    {
        const std::lock_guard lock(mutex_);
        if (may_be_kept && own.streamed == 0) {
            own.records = device.kept(kernel.identity(), layout_key());
        }
        const bool repays =
            (own.streamed += count) > size || (may_be_kept && std::ssize(selection.places) >= size);
        if (own.records || !repays || std::exchange(own.is_claimed, true)) {
            return own.records;
        }
    }
    DeviceMemory all =
        device.used() + bytes <= device.memory() / 2 ? device.try_allocate(bytes) : nullptr;
    if (all) {
        upload(kernel, sequence(size), {}, all, run);
        if (may_be_kept) {
            device.keep(kernel.identity(), layout_key(), all, bytes);
        }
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
