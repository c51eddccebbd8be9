#include "kernel/dense_layout.hpp"

#include "simd/pairs.hpp"

#include <array>

namespace mercer::detail {

Buffer lay_out(Index count, Index width, Side side, Precision precision, const RowFinder& find) {
    Buffer result((side == Side::rows ? count : tile_stride(count)) * width, precision);
    if (side == Side::rows) {
        for (Index i = 0; i < count; ++i) {
            const Values place = result.values().slice(i * width, width);
            if (const void* const row = find(i, place.data); row != place.data) {
                std::memcpy(place.data, row, place.bytes());
            }
        }
        return result;
    }
    const Index panel = simd::panel_bytes / bytes_of(precision);
    const Scratch rooms(panel * width, precision);
    std::array<const void*, simd::panel_bytes / sizeof(float)> rows = {};
    for (Index first = 0; first < tile_stride(count); first += panel) {
        for (Index i = 0; i < panel; ++i) {
            const Values room = rooms.values().slice(i * width, width);
            if (first + i < count) {
                rows[i] = find(first + i, room.data);
            } else {
                room.zero();
                rows[i] = room.data;
            }
        }
        simd::make_panel(rows.data(), result.values().slice(first * width, panel * width));
    }
    return result;
}

StagedRows::StagedRows(Index count, Index words, const Run& run,
                       const std::function<void(Index, void*)>& write)
    : words_(words), records_(count * words, Precision::f32) {
    constexpr Index batch = 256;
    run.parallel(divide_up(count, batch), static_cast<double>(batch * (3 * words + 40)),
                 [&](Index piece) {
                     for (Index i = piece * batch; i < std::min(count, (piece + 1) * batch); ++i) {
                         write(i, records_.values().slice(i * words, words).data);
                     }
                 });
}

double largest_over_rows(const Vectors& x, const Run& run,
                         const std::function<double(const Row&)>& measure) {
    struct alignas(64) Part {
        double largest = 0;
    };
    std::vector<Part> parts(x.parts());
    x.for_each_row(run, [&](Index part, const Row& row) {
        parts[part].largest = std::max(parts[part].largest, measure(row));
    });
    return std::ranges::max(parts, {}, &Part::largest).largest;
}

} // namespace mercer::detail
