#include "kernel/dense_layout.hpp"

#include "simd/whole_pairs.hpp"

#include <array>
#include <cmath>

namespace mercer::detail {
namespace {

/// With fewer features, their products are too small a part of a tile to repay rounding them.
constexpr Index least_rounded_width = 48;

bool is_worth_rounding(Index width, Pairing pairing) {
    return pairing == Pairing::product && width >= least_rounded_width && width <= Index{1} << 16 &&
           simd::has_quick_whole_products();
}

/// A record is the features, then this, and then the source's own words.
struct RecordHead {
    float self;
    float step;
};
constexpr Index head_words = sizeof(RecordHead) / 4;

Index words_of_features(Index width, Pairing pairing) {
    return is_worth_rounding(width, pairing) ? divide_up(width, 2) : width;
}

/// Writes the whole numbers. The self-overlap becomes that of the rounded sample, so that the tiles
/// are those of some samples, and the matrix stays positive semidefinite.
RecordHead round_features(std::span<const double> features, double self, std::int16_t* out) {
    const double square = simd::dot(features, features);
    // Rounding may lengthen a sample by half a step in each feature.
    const double length = simd::longest_whole_vector - 1 - std::sqrt(features.size()) / 2;
    auto step = static_cast<float>(std::sqrt(square) / length);
    if (!(step > 1e-30F && std::isfinite(step))) {
        std::fill_n(out, features.size(), 0);
        return {static_cast<float>(self), 0};
    }
    simd::Rounded rounded = simd::round_to_steps(features, nullptr, step, out);
    if (rounded.deviation > 0.5) { // one feature has most of the length, and was cut off
        step *= static_cast<float>((32767 + rounded.deviation) / 32766);
        rounded = simd::round_to_steps(features, nullptr, step, out);
    }
    return {static_cast<float>(self - square + rounded.square * step * step), step};
}

} // namespace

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

void multiply_operands(const simd::PairTile& tile, const DenseOperand& rows,
                       const DenseOperand& columns, Index width) {
    if (rows.steps.values().data == nullptr) {
        simd::dense_pairs(tile, rows.entries.values(), columns.entries.values(), width);
        return;
    }
    const auto rounded = [](const DenseOperand& own) {
        return simd::RoundedOperand{own.entries.values().as<std::int32_t>(),
                                    own.steps.values().as<float>()};
    };
    simd::rounded_pairs(tile, rounded(rows), rounded(columns), divide_up(width, 2));
}

StagedVectors::StagedVectors(Index count, Index width, Index own_words, Pairing pairing,
                             const Run& run, const Reader& read)
    : StagedRows(count, words_of_features(width, pairing) + head_words + own_words, run,
                 [&, depth = words_of_features(width, pairing)](Index i, void* record) {
                     auto* const words = static_cast<std::uint32_t*>(record);
                     const Scratch room(width, Precision::f64);
                     const std::span features(room.values().as<double>(), width);
                     const double self = read(i, features.data(), words + depth + head_words);
                     RecordHead head{static_cast<float>(self), 1};
                     if (depth < width) {
                         static_cast<std::int16_t*>(record)[2 * depth - 1] = 0;
                         head = round_features(features, self, static_cast<std::int16_t*>(record));
                     } else {
                         std::ranges::copy(features, static_cast<float*>(record));
                     }
                     std::memcpy(words + depth, &head, sizeof head);
                 }),
      is_rounded_(is_worth_rounding(width, pairing)), depth_(words_of_features(width, pairing)) {}

const std::uint32_t* StagedVectors::own_words(Index i) const {
    return static_cast<const std::uint32_t*>((*this)[i]) + depth_ + head_words;
}

DenseOperand StagedVectors::pack(IndexSpan which, Side side, float* selves) const {
    DenseOperand result;
    if (is_rounded_) {
        result.steps = Buffer(tile_stride(std::ssize(which)), Precision::f32);
        result.steps.values().zero();
    }
    const auto find = [&](Index i, void* /*room*/) {
        const void* const record = (*this)[which[i]];
        RecordHead head = {};
        std::memcpy(&head, static_cast<const std::uint32_t*>(record) + depth_, sizeof head);
        selves[i] = head.self;
        if (is_rounded_) {
            result.steps.values().as<float>()[i] = head.step;
        }
        return record;
    };
    result.entries = lay_out(std::ssize(which), depth_, side, Precision::f32, std::cref(find));
    return result;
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
