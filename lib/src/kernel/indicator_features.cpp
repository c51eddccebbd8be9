// A few samples show whether indicators are worth a look, and which value of each is the commoner.
// One pass over all the samples then finds the rare values.

#include "kernel/indicator_features.hpp"

#include "simd/indicators.hpp"

#include <cmath>

namespace mercer::detail {
namespace {

constexpr Index least_indicators = 16;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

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
};

std::vector<FeatureSurvey> survey_features(const Vectors& x, const Indices& some) {
    std::vector<FeatureSurvey> seen(x.width());
    for (const Index i : some) {
        x[i].for_each([&](Index j, double value) {
            if (value != 0) {
                seen[j].see(value, 1);
            }
        });
    }
    for (FeatureSurvey& own : seen) {
        if (own.nonzeros < std::ssize(some)) {
            own.see(0, std::ssize(some) - own.nonzeros);
        }
    }
    return seen;
}

/// The features that may be indicators. `on` is unknown for those that seem constant.
std::optional<IndicatorFeatures> candidates(const Vectors& x, bool keeps_zero) {
    const Indices some = spread(x.size(), 256);
    IndicatorFeatures found{std::vector<std::uint64_t>(words_for(x.width())), {}, {}};
    Index two_valued = 0;
    std::array<Index, 2> counts = {};   // of the other features, and of the indicators
    std::array<Index, 2> nonzeros = {}; // likewise
    for (Index j = 0; const FeatureSurvey& own : survey_features(x, some)) {
        const bool is_constant = own.counts[1] == 0;
        const std::size_t off =
            !is_constant && (keeps_zero ? own.values[0] != 0 : own.counts[1] > own.counts[0]) ? 1
                                                                                              : 0;
        const bool is_indicator = !own.has_more && !(keeps_zero && own.values[off] != 0);
        found.off.push_back(own.values[off]);
        found.on.push_back(is_constant ? unknown : own.values[1 - off]);
        found.marks[j / 64] |= std::uint64_t{is_indicator ? 1U : 0U} << (j % 64);
        two_valued += is_indicator && !is_constant ? 1 : 0;
        ++counts[is_indicator ? 1 : 0];
        nonzeros[is_indicator ? 1 : 0] += own.nonzeros;
        ++j;
    }
    // Tables that are all but empty, or other features that are, are better left sparse.
    const Index rows = std::ssize(some);
    const bool is_worth_it = two_valued >= least_indicators && 2 * counts[1] >= counts[0] &&
                             counts[0] <= 3 * nonzeros[0] / rows + 8 &&
                             counts[1] <= 48 * ((nonzeros[0] + nonzeros[1]) / rows + 1);
    return is_worth_it ? std::optional(std::move(found)) : std::nullopt;
}

/// Takes `value` for the feature's `on` if that is unknown. A third value makes it no indicator.
void see_other_value(IndicatorFeatures& found, Index j, double value) {
    if (std::isnan(found.on[j])) {
        found.on[j] = value;
    } else if (value != found.on[j]) {
        found.remove(j);
    }
}

/// Corrects `found` by all the samples, and returns the most ones that any has.
Index read_all_samples(const Vectors& x, IndicatorFeatures& found, const Run& run) {
    struct alignas(64) Part {
        IndicatorFeatures found;
        Index ones = 0;
        Index most_ones = 0;
    };
    std::vector<Part> parts(x.parts(), Part{found});
    const Index words = std::ssize(found.marks);
    x.for_each_row(run, [&](Index number, const Row& row) {
        Part& part = parts[number];
        const Scratch room(x.width() + 2 * words, Precision::f64);
        const std::span values = in_full(row, std::span(room.values().as<double>(), x.width()));
        auto* const not_off = room.values().slice(x.width(), 0).as<std::uint64_t>();
        auto* const neither = not_off + words;
        simd::mark_differences(values, found.off.data(), not_off);
        simd::mark_differences(values, part.found.on.data(), neither);
        Index ones = 0;
        for (Index w = 0; w < words; ++w) {
            ones += std::popcount(not_off[w] & part.found.marks[w]);
            neither[w] &= not_off[w] & part.found.marks[w];
        }
        for_each_one(std::span<const std::uint64_t>(neither, words),
                     [&](Index j) { see_other_value(part.found, j, values[j]); });
        part.ones += ones;
        part.most_ones = std::max(part.most_ones, ones);
    });
    for (const Part& part : parts) {
        found.mean_ones += static_cast<double>(part.ones) / static_cast<double>(x.size());
        for (Index j = 0; j < x.width(); ++j) {
            if (!part.found.has(j)) {
                found.remove(j);
            } else if (!std::isnan(part.found.on[j])) {
                see_other_value(found, j, part.found.on[j]);
            }
        }
    }
    return std::ranges::max(parts, {}, &Part::most_ones).most_ones;
}

} // namespace

std::optional<IndicatorFeatures> find_indicators(const Vectors& x, bool keeps_zero,
                                                 const Run& run) {
    std::optional<IndicatorFeatures> found = candidates(x, keeps_zero);
    if (!found) {
        return {};
    }
    const Index most_ones = read_all_samples(x, *found, run);
    const auto step_of = [&](Index j) { return std::abs(found->on[j] - found->off[j]); };
    std::vector<double> steps;
    for (Index j = 0; j < x.width(); ++j) {
        if (step_of(j) < 1e-10 || step_of(j) > 1e10) {
            found->remove(j);
        } else if (found->has(j) && !std::isnan(found->on[j])) {
            steps.push_back(step_of(j));
        }
    }
    if (std::ssize(steps) < least_indicators) {
        return {};
    }
    // Bytes are four times as quick to add as weights, which pays for a few more dense features.
    std::ranges::sort(steps);
    const double step = steps[steps.size() / 2];
    const Index unusual = std::ssize(steps) - std::ranges::count(steps, step);
    if (most_ones <= simd::most_ones && 2 * unusual <= std::ssize(steps) &&
        static_cast<double>(unusual) <= found->mean_ones) {
        found->common_step = step;
    } else if (3 * found->mean_ones > static_cast<double>(steps.size())) {
        return {};
    }
    for (Index j = 0; j < x.width(); ++j) {
        if (std::isnan(found->on[j])) {
            found->on[j] = found->off[j] + found->common_step.value_or(1);
        }
        if (found->common_step ? step_of(j) != step : step_of(j) == 0) {
            found->remove(j);
        }
    }
    return found;
}

} // namespace mercer::detail
