// Pair quantities of samples that are stored as bits.

#include "kernel/vector_source.hpp"
#include "simd/bits.hpp"

#include <bit>

namespace mercer::detail {
namespace {

/// Longer rows have counts that float cannot hold, and packs that are too large.
constexpr Index widest_bits = 1 << 20;

class BitSource final : public VectorSource {
public:
    BitSource(const Samples& reference, Wanted wanted)
        : VectorSource(wanted), width_(reference.features()), words_(words_for(width_)) {
        std::vector<std::uint64_t> words(words_);
        double total = 0;
        for (Index i = 0; i < reference.size(); ++i) {
            const auto ones = static_cast<double>(read(reference, i, words).value_or(0));
            largest_self_ = std::max(largest_self_, ones);
            total += ones;
        }
        most_terms_ = 1;
        nibbles_ = std::min(total / static_cast<double>(reference.size()),
                            static_cast<double>(width_) / 4);
    }

    TileTraits traits() const override {
        return {.cycles = 1.5 + nibbles_ / 24, .pack_size = 16 * words_ + 4};
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side side,
                               Precision precision) const override {
        auto result = std::make_unique<BitPack>(input.samples, which, precision);
        const Index stride = tile_stride(result->size());
        result->table.resize(side == Side::columns ? 16 * words_ * stride : 0);
        std::vector<std::uint64_t> words(words_);
        for (Index i = 0; i < result->size(); ++i) {
            const std::optional<Index> ones = read(input.samples, which[i], words);
            if (!ones) {
                return nullptr;
            }
            result->selves.values().set(i, static_cast<double>(*ones));
            for (Index w = 0; w < words_; ++w) {
                for (std::uint64_t word = words[w]; word != 0;) {
                    const int shift = std::countr_zero(word) / 4 * 4;
                    const Index position = 16 * w + shift / 4;
                    const auto value = static_cast<std::uint8_t>(word >> shift & 15);
                    word &= ~(std::uint64_t{15} << shift);
                    if (side == Side::columns) {
                        result->table[position * stride + i] = value;
                    } else {
                        result->nibbles.push_back(
                            static_cast<std::uint32_t>(16 * position + value));
                    }
                }
            }
            result->starts.push_back(static_cast<std::int32_t>(result->nibbles.size()));
        }
        return result;
    }

private:
    /// As in `simd::BitOperands`.
    struct BitPack : VectorPack {
        using VectorPack::VectorPack;
        std::vector<std::int32_t> starts = {0};
        std::vector<std::uint32_t> nibbles;
        std::vector<std::uint8_t> table;
    };

    /// Writes a sample's bits, and returns how many ones it has; nothing if it has other values.
    std::optional<Index> read(const Samples& samples, Index i,
                              std::span<std::uint64_t> words) const {
        Index ones = 0;
        if (const auto* rows = storage_if<DenseRows>(samples);
            rows != nullptr && rows->is_bits() && rows->width == width_) {
            std::ranges::copy(rows->bits.subspan(impl(samples).place(i) * words_, words_),
                              words.begin());
            for (const std::uint64_t word : words) {
                ones += std::popcount(word);
            }
            return ones;
        }
        std::ranges::fill(words, 0);
        bool is_binary = true;
        Vectors(samples)[i].for_each([&](Index j, double value) {
            is_binary = is_binary && (value == 0 || value == 1);
            ones += value == 1 ? 1 : 0;
            if (value == 1 && j < width_) { // features past the reference's meet only zeros
                words[j / 64] |= std::uint64_t{1} << j % 64;
            }
        });
        return is_binary ? std::optional(ones) : std::nullopt;
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& tile) const override {
        const auto& left = static_cast<const BitPack&>(rows);
        simd::bit_pairs(tile, {left.starts.data(), left.nibbles.data(),
                               static_cast<const BitPack&>(columns).table.data()});
    }

    Index width_;
    Index words_;
    double nibbles_ = 0; ///< About how many groups of four bits in a sample are not all 0.
};

} // namespace

std::shared_ptr<const Source> make_bit_source(const Samples& reference, Wanted wanted) {
    const auto* const rows = storage_if<DenseRows>(reference);
    return rows != nullptr && rows->is_bits() && rows->width <= widest_bits && reference.size() > 0
               ? std::make_shared<const BitSource>(reference, wanted)
               : nullptr;
}

} // namespace mercer::detail
