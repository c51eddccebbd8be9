// A dot product splits by feature. Over the indicators, which take two values, it is a sum over the
// ones that two samples share: a count, of which 64 are added at once as bytes, or a sum of weights
// if the indicators have been scaled apart. The other features are packed as dense.

#include "kernel/dense_layout.hpp"
#include "kernel/indicator_features.hpp"
#include "kernel/vector_source.hpp"
#include "simd/indicators.hpp"

namespace mercer::detail {
namespace {

class IndicatorSource final : public VectorSource {
public:
    IndicatorSource(const Vectors& reference, Wanted wanted, IndicatorFeatures features,
                    const std::vector<double>& origin, const Run& run)
        : VectorSource(wanted), features_(std::move(features)), width_(reference.width()),
          words_(2 * words_for(width_)), line_of_(width_) {
        for (Index j = 0; j < width_; ++j) {
            if (features_.has(j)) {
                line_of_[j] = std::ssize(weights_);
                weights_.push_back(std::pow(features_.on[j] - features_.off[j], 2));
            } else {
                others_.push_back({j, origin[j]});
            }
        }
        most_terms_ = dense_width() + 1 + weighted_ones();
        largest_self_ = largest_over_rows(reference, run, [&](const Row& row) {
            const Scratch room(dense_width() + words_, Precision::f64);
            return read(row, room.values().as<double>(),
                        room.values().slice(dense_width(), 0).as<std::uint32_t>());
        });
    }

    bool fits_reference() const { return std::isfinite(largest_self_); }

    /// Tiles are tall, so that many rows read each table of the columns' ones.
    TileTraits traits() const override {
        const auto ones = static_cast<Index>(features_.mean_ones);
        return {.rows = width_ <= 2048 ? 192 : 32,
                .columns = simd::indicator_width,
                .cycles = 1.5 + 0.125 * static_cast<double>(dense_width() + weighted_ones()),
                .pack_size = dense_width() + ones + words_ + 10,
                .workspace =
                    8 * 384 * simd::indicator_width + line_count() * simd::indicator_line_bytes};
    }

    std::shared_ptr<const Staged> stage(const Samples& samples, const Run& run) const override {
        const Vectors x(samples);
        return std::make_shared<StagedVectors>(
            x.size(), dense_width(), words_, pairing(), run,
            [&](Index i, double* others, std::uint32_t* bits) { return read(x, i, others, bits); });
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<IndicatorPack>(input.samples, which, precision);
        if (side == Side::columns) {
            result->masks.resize(divide_up(result->size(), simd::indicator_width) * line_count());
        }
        if (input.staged && precision == Precision::f32) {
            const auto& staged = static_cast<const StagedVectors&>(*input.staged);
            result->others = staged.pack(which, side, result->selves.values().as<float>());
            for (Index i = 0; i < result->size(); ++i) {
                add_ones(*result, side, i, staged.own_words(which[i]));
            }
            return result;
        }
        std::vector<std::uint32_t> bits(words_);
        std::vector<double> others(dense_width());
        bool fits = true;
        result->selves.values().visit([&]<typename T>(T* selves) {
            const auto find = [&](Index i, void* room) {
                selves[i] =
                    static_cast<T>(read(result->samples, which[i], others.data(), bits.data()));
                std::ranges::copy(others, static_cast<T*>(room));
                fits = fits && std::isfinite(selves[i]);
                add_ones(*result, side, i, bits.data());
                return room;
            };
            result->others = {
                lay_out(result->size(), dense_width(), side, precision, std::cref(find))};
        });
        return fits ? std::move(result) : nullptr;
    }

private:
    struct IndicatorPack : VectorPack {
        using VectorPack::VectorPack;
        DenseOperand others;
        // As in `simd::IndicatorTile`: the first two for rows, and the last for columns.
        std::vector<std::int32_t> starts = {0};
        std::vector<std::int32_t> lines;
        std::vector<std::uint64_t> masks;
    };
    struct OtherFeature {
        Index column;
        double origin;
    };

    Index dense_width() const { return std::ssize(others_); }
    Index line_count() const { return std::ssize(weights_); }
    /// How many weights a typical overlap adds up.
    Index weighted_ones() const {
        return features_.common_step ? 0 : static_cast<Index>(features_.mean_ones);
    }

    /// Splits a row into the other features and a bit for each of its ones. Returns its
    /// self-overlap: infinity if it does not have the form.
    double read(const Row& row, double* others, std::uint32_t* bits) const {
        const Scratch room(width_ + words_, Precision::f64);
        const std::span values = in_full(row, std::span(room.values().as<double>(), width_));
        const std::span ones(room.values().slice(width_, 0).as<std::uint64_t>(), words_ / 2);
        std::uint64_t* const not_on = ones.data() + ones.size();
        simd::mark_differences(values, features_.off.data(), ones.data());
        simd::mark_differences(values, features_.on.data(), not_on);
        std::uint64_t neither = 0;
        Index count = 0;
        for (std::size_t w = 0; w < ones.size(); ++w) {
            ones[w] &= features_.marks[w];
            neither |= ones[w] & not_on[w];
            count += std::popcount(ones[w]);
        }
        std::memcpy(bits, ones.data(), ones.size_bytes());
        for (Index k = 0; k < dense_width(); ++k) {
            others[k] = values[others_[k].column] - others_[k].origin;
        }
        if (neither != 0 || (features_.common_step && count > simd::most_ones)) {
            return std::numeric_limits<double>::infinity();
        }
        double self = features_.common_step ? static_cast<double>(count) * weights_.back() : 0;
        if (!features_.common_step) {
            for_each_one<std::uint64_t>(ones, [&](Index j) { self += weights_[line_of_[j]]; });
        }
        const std::span<const double> dense(others, dense_width());
        return self + simd::dot(dense, dense) + self_beyond(row, width_);
    }

    double read(const Vectors& x, Index i, double* others, std::uint32_t* bits) const {
        const Scratch room(x.room_size(), Precision::f64);
        return read(x.row(i, room.values().as<double>()), others, bits);
    }

    void add_ones(IndicatorPack& pack, Side side, Index i, const std::uint32_t* words) const {
        const std::span bits(words, words_);
        if (side == Side::columns) {
            std::uint64_t* const masks = &pack.masks[i / simd::indicator_width * line_count()];
            const std::uint64_t own = std::uint64_t{1} << (i % simd::indicator_width);
            for_each_one(bits, [&](Index j) { masks[line_of_[j]] |= own; });
            return;
        }
        for_each_one(bits, [&](Index j) {
            pack.lines.push_back(
                static_cast<std::int32_t>(line_of_[j] * simd::indicator_line_bytes));
        });
        pack.lines.resize(round_up(std::ssize(pack.lines), simd::indicator_group));
        pack.starts.push_back(static_cast<std::int32_t>(pack.lines.size()));
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& given) const override {
        const auto& left = static_cast<const IndicatorPack&>(rows);
        const auto& right = static_cast<const IndicatorPack&>(columns);
        simd::PairTile tile = given;
        tile.shared.stride = round_up(tile.stride, simd::indicator_width);
        const Scratch scratch(tile.rows * tile.shared.stride, tile.row_selves.precision);
        if (features_.common_step) {
            tile.shared.counts = scratch.values().as<std::uint8_t>();
            tile.shared.unit = weights_.back();
        } else {
            tile.shared.sums = scratch.values();
        }
        simd::sum_shared_ones({tile.rows, tile.stride, left.starts.data(), left.lines.data(),
                               line_count(), right.masks.data(), weights_.data()},
                              tile.shared);
        multiply_operands(tile, left.others, right.others, dense_width());
    }

    IndicatorFeatures features_;
    Index width_;
    Index words_; ///< Of 32 bits, for a bit of each feature.
    std::vector<OtherFeature> others_;
    Indices line_of_;                   ///< By feature.
    std::vector<double> weights_ = {0}; ///< The squared steps, by line. Line 0 has no ones.
};

} // namespace

std::shared_ptr<const Source> make_indicator_source(const Vectors& reference, Wanted wanted,
                                                    const std::vector<double>& origin,
                                                    const Run& run) {
    std::optional<IndicatorFeatures> features = find_indicators(reference, wanted.overlap, run);
    if (!features) {
        return nullptr;
    }
    const auto source = std::make_shared<const IndicatorSource>(reference, wanted,
                                                                std::move(*features), origin, run);
    return source->fits_reference() ? source : nullptr;
}

} // namespace mercer::detail
