#pragma once

#include <mercer/detail/samples/vectors.hpp>

#include <bit>

namespace mercer::detail {

/// Which features of some samples are indicators, which take two values at most.
struct IndicatorFeatures {
    /// A bit for each feature, set if it is an indicator.
    std::vector<std::uint64_t> marks;
    /// Each indicator's commoner value, which stands for 0, and its other one. That is a guess for
    /// a constant feature.
    std::vector<double> off;
    std::vector<double> on;
    /// Given if all the steps from `off` to `on` have this size, and a byte can count a sample's
    /// ones.
    std::optional<double> common_step = {};
    double mean_ones = 0;

    bool has(Index j) const { return (marks[j / 64] >> (j % 64) & 1) != 0; }
    void remove(Index j) { marks[j / 64] &= ~(std::uint64_t{1} << (j % 64)); }
};

/// Nothing if there are too few indicators to be worth counting. If `keeps_zero`, an indicator's
/// `off` must be 0.
std::optional<IndicatorFeatures> find_indicators(const Vectors& x, bool keeps_zero, const Run& run);

/// Calls `use(j)` for each bit that is set, in rising order.
template <typename Word, typename Use>
void for_each_one(std::span<const Word> bits, const Use& use) {
    for (Index w = 0; w < std::ssize(bits); ++w) {
        for (Word word = bits[w]; word != 0; word &= word - 1) {
            use(std::numeric_limits<Word>::digits * w + std::countr_zero(word));
        }
    }
}

} // namespace mercer::detail
