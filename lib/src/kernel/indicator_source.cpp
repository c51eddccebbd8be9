// A dot product splits by feature. Over the indicators, which take two values, it is a count of
// the ones that two samples share, and 64 counts are added at once as bytes. The other features
// are packed as dense, and their tile starts from those counts.

#include "kernel/dense_layout.hpp"
#include "kernel/vector_source.hpp"
#include "simd/whole_pairs.hpp"

#include <bit>

namespace mercer::detail {
namespace {

struct Feature {
    bool is_indicator = true;
    double off = 0;  ///< An indicator's value for 0; another feature's origin.
    double on = 0;   ///< An indicator's value for 1.
    Index place = 0; ///< Among the features of its kind.
};

/// What a few samples show of one feature.
struct FeatureSurvey {
    std::array<double, 2> values = {};
    std::array<Index, 2> counts = {};
    bool has_more = false;
    Index nonzeros = 0;

    void see(double value, Index count) {
        const std::size_t k = counts[0] == 0 || value == values[0] ? 0 : 1;
        has_more |= counts[k] > 0 && value != values[k];
        values[k] = value;
        counts[k] += count;
        nonzeros += value != 0 ? count : 0;
    }
    /// 0 unless it has just two values.
    double step() const { return has_more || counts[1] == 0 ? 0 : std::abs(values[1] - values[0]); }
};

/// The role of each feature; none if too few are indicators to be worth it.
std::vector<Feature> find_features(const Vectors& x, const std::vector<double>& origin,
                                   bool keeps_zero) {
    const Indices some = spread(x.size(), 256);
    const Index count = std::ssize(some);
    std::vector<FeatureSurvey> seen(x.width());
    for (const Index i : some) {
        x[i].for_each([&](Index j, double value) {
            if (value != 0) {
                seen[j].see(value, 1);
            }
        });
    }
    std::vector<double> steps;
    for (FeatureSurvey& own : seen) {
        if (own.nonzeros < count) {
            own.see(0, count - own.nonzeros);
        }
        if (own.step() > 0) {
            steps.push_back(own.step());
        }
    }
    if (steps.size() < 16) {
        return {};
    }
    std::ranges::sort(steps);
    const double step = steps[steps.size() / 2];

    std::vector<Feature> features;
    std::array<Index, 2> places = {};   // of the other features, and of the indicators
    std::array<Index, 2> nonzeros = {}; // likewise
    for (const FeatureSurvey& own : seen) {
        // The commoner value stands for 0, so that a sample has few ones.
        const std::size_t off =
            (keeps_zero ? own.values[0] != 0 : own.counts[1] > own.counts[0]) ? 1 : 0;
        const bool is_constant = own.counts[1] == 0;
        const double beyond = own.values[0] + step;
        Feature feature = is_constant
                              ? Feature{beyond - own.values[0] == step, own.values[0], beyond}
                              : Feature{own.step() == step, own.values[off], own.values[1 - off]};
        if (!feature.is_indicator || (keeps_zero && feature.off != 0)) {
            feature = {false, origin[features.size()]};
        }
        feature.place = places[feature.is_indicator ? 1 : 0]++;
        nonzeros[feature.is_indicator ? 1 : 0] += own.nonzeros;
        features.push_back(feature);
    }
    // Tables that are all but empty, or other features that are, are better left sparse.
    const bool is_worth_it = 2 * places[1] >= places[0] && step > 1e-10 && step < 1e10 &&
                             places[0] <= 3 * nonzeros[0] / count + 8 &&
                             places[1] <= 48 * ((nonzeros[0] + nonzeros[1]) / count + 1);
    return is_worth_it ? features : std::vector<Feature>();
}

class IndicatorSource final : public VectorSource {
public:
    IndicatorSource(const Vectors& reference, Wanted wanted, std::vector<Feature> features,
                    const Run& run)
        : VectorSource(wanted), features_(std::move(features)),
          indicators_(std::ranges::count(features_, true, &Feature::is_indicator)),
          reals_(std::ssize(features_) - indicators_), words_(divide_up(indicators_, 32)),
          bits_of_zero_(words_) {
        for (const Feature& feature : features_) {
            if (!feature.is_indicator) {
                reals_of_zero_.push_back(-feature.off);
                continue;
            }
            unit_ = std::max(unit_, std::pow(feature.on - feature.off, 2));
            bits_of_zero_[feature.place / 32] |= (feature.on == 0 ? 1U : 0U)
                                                 << (feature.place % 32);
            never_zero_ += feature.on != 0 && feature.off != 0 ? 1 : 0;
        }
        most_terms_ = reals_ + 1;
        largest_self_ = largest_over_rows(reference, run, [&](const Row& row) {
            const Scratch room(reals_ + words_, Precision::f64);
            auto* const reals = room.values().as<double>();
            return read(row, reals, room.values().slice(reals_, 0).as<std::uint32_t>());
        });
    }

    bool fits_reference() const { return std::isfinite(largest_self_); }

    TileTraits traits() const override {
        return {.cycles = 1.5 + 0.125 * static_cast<double>(reals_),
                .pack_size = reals_ + indicators_ / 4 + 10,
                .workspace = 384 * 192};
    }

    /// Each record is the other features and the self-overlap as floats, then the bits.
    std::shared_ptr<const Pack> stage(const Samples& samples, const Run& run) const override {
        const Vectors x(samples);
        return std::make_shared<StagedRows>(
            x.size(), reals_ + 1 + words_, run, [&](Index i, void* record) {
                auto* const floats = static_cast<float*>(record);
                floats[reals_] =
                    read(x[i], floats, static_cast<std::uint32_t*>(record) + reals_ + 1);
            });
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<IndicatorPack>(input.samples, which, precision);
        if (side == Side::columns) {
            result->tables =
                Buffer(divide_up(result->size(), simd::indicator_width) * table_bytes() / 4,
                       Precision::f32);
            result->tables.values().zero();
        }
        const auto* const staged = static_cast<const StagedRows*>(input.staged.get());
        std::vector<std::uint32_t> own_bits(words_);
        bool fits = true;
        result->selves.values().visit([&]<typename T>(T* selves) {
            const auto find = [&](Index i, void* room) {
                const void* record = room;
                const std::uint32_t* bits = own_bits.data();
                if (std::is_same_v<T, float> && staged != nullptr) {
                    record = (*staged)[which[i]];
                    selves[i] = static_cast<const T*>(record)[reals_];
                    bits = static_cast<const std::uint32_t*>(record) + reals_ + 1;
                } else {
                    selves[i] = read(result->original(i), static_cast<T*>(room), own_bits.data());
                }
                fits = fits && std::isfinite(selves[i]);
                add_ones(*result, side, i, bits);
                return record;
            };
            result->reals = lay_out(result->size(), reals_, side, precision, std::cref(find));
        });
        return fits ? std::move(result) : nullptr;
    }

private:
    struct IndicatorPack : VectorPack {
        using VectorPack::VectorPack;
        Buffer reals;
        std::vector<std::int32_t> starts = {0}; ///< Of rows, as in `simd::IndicatorTile`.
        std::vector<std::uint16_t> lines;       ///< Likewise.
        Buffer tables;                          ///< Of columns. Line 0 of each is all zeros.
    };

    Index table_bytes() const { return (indicators_ + 1) * simd::indicator_width; }

    /// Splits a row, and returns its self-overlap: infinity if it does not have the form.
    double read(const Row& row, double* reals, std::uint32_t* bits) const {
        std::ranges::copy(reals_of_zero_, reals);
        std::ranges::copy(bits_of_zero_, bits);
        Index wrong = never_zero_;
        double extra = 0; // features past the reference's meet only zeros
        row.for_each([&](Index j, double value) {
            if (j >= std::ssize(features_)) {
                extra += value * value;
            } else if (const Feature& own = features_[j]; !own.is_indicator) {
                reals[own.place] = value - own.off;
            } else if (value != 0) {
                wrong += (value != own.on && value != own.off ? 1 : 0) -
                         (own.on != 0 && own.off != 0 ? 1 : 0);
                bits[own.place / 32] ^= (value == own.on || own.on == 0 ? 1U : 0U)
                                        << (own.place % 32);
            }
        });
        Index ones = 0;
        for (const std::uint32_t word : std::span(bits, words_)) {
            ones += std::popcount(word);
        }
        const std::span<const double> own(reals, reals_);
        return wrong > 0 || ones > simd::most_ones
                   ? std::numeric_limits<double>::infinity()
                   : extra + unit_ * static_cast<double>(ones) + simd::dot(own, own);
    }

    float read(const Row& row, float* reals, std::uint32_t* bits) const {
        const Scratch exact(reals_, Precision::f64);
        const double self = read(row, exact.values().as<double>(), bits);
        std::copy_n(exact.values().as<double>(), reals_, reals);
        return static_cast<float>(self);
    }

    void add_ones(IndicatorPack& pack, Side side, Index i, const std::uint32_t* bits) const {
        const auto for_each_line = [&](const auto& use) {
            for (Index w = 0; w < words_; ++w) {
                for (std::uint32_t word = bits[w]; word != 0; word &= word - 1) {
                    use(1 + 32 * w + std::countr_zero(word));
                }
            }
        };
        if (side == Side::rows) {
            for_each_line(
                [&](Index line) { pack.lines.push_back(static_cast<std::uint16_t>(line)); });
            pack.lines.resize(round_up(std::ssize(pack.lines), simd::indicator_group));
            pack.starts.push_back(static_cast<std::int32_t>(pack.lines.size()));
            return;
        }
        std::uint8_t* const cells = pack.tables.values().as<std::uint8_t>() +
                                    i / simd::indicator_width * table_bytes() +
                                    i % simd::indicator_width;
        for_each_line([=](Index line) { cells[line * simd::indicator_width] = 1; });
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& given) const override {
        const auto& left = static_cast<const IndicatorPack&>(rows);
        const auto& right = static_cast<const IndicatorPack&>(columns);
        simd::PairTile tile = given;
        tile.count_stride = round_up(tile.stride, simd::indicator_width);
        tile.count_unit = unit_;
        const Scratch scratch(tile.rows * tile.count_stride / 4, Precision::f32);
        auto* const counts = scratch.values().as<std::uint8_t>();
        for (Index first = 0; first < tile.stride; first += simd::indicator_width) {
            const std::uint8_t* const table =
                right.tables.values().as<std::uint8_t>() + first * (indicators_ + 1);
            simd::count_shared_ones({tile.rows, left.starts.data(), left.lines.data(), table,
                                     counts + first, tile.count_stride});
        }
        tile.counts = counts;
        simd::dense_pairs(tile, left.reals.values(), right.reals.values(), reals_);
    }

    std::vector<Feature> features_;
    Index indicators_;
    Index reals_; ///< How many other features there are.
    Index words_;
    double unit_ = 0; ///< The square of the indicators' step.
    // A row that stores nothing; and how many indicators every row must store, as 0 is neither of
    // their values.
    std::vector<std::uint32_t> bits_of_zero_;
    std::vector<double> reals_of_zero_;
    Index never_zero_ = 0;
};

} // namespace

std::shared_ptr<const Source> make_indicator_source(const Vectors& reference, Wanted wanted,
                                                    const std::vector<double>& origin,
                                                    const Run& run) {
    std::vector<Feature> features = find_features(reference, origin, wanted.overlap);
    if (features.empty()) {
        return nullptr;
    }
    const auto source =
        std::make_shared<const IndicatorSource>(reference, wanted, std::move(features), run);
    return source->fits_reference() ? source : nullptr;
}

} // namespace mercer::detail
