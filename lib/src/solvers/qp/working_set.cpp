#include "solvers/qp/working_set.hpp"

#include <algorithm>

namespace mercer::detail::qp {

void Violations::measure(const Variables& variables, const Extremes& extremes) {
    variables_ = &variables;
    rising_.resize(variables.size());
    falling_.resize(variables.size());
    movable_ = 0;
    for (Index group = 0; group < variables.group_count; ++group) {
        const Index first = variables.group_start(group);
        movable_ += simd::measure_violations(variables.range(group), extremes.highest[group],
                                             extremes.lowest[group],
                                             1 / std::clamp(extremes.gap(), 1e-300, 1e300),
                                             rising_.data() + first, falling_.data() + first);
    }
}

Indices Violations::next_working_set(const Indices& last, Index least, Index largest) {
    const Variables& variables = *variables_;
    // Room for the free variables, which interact most. With many samples, the update after each
    // round costs enough to pay for a larger block.
    const bool many = variables.size() > 8192;
    const Index free_count =
        std::ranges::count_if(last, [&](Index v) { return variables.is_free(v); });
    const Index wanted =
        std::clamp<Index>(tile_stride(2 * free_count), many ? 256 : 128, many ? 1024 : 512);
    const Index size = std::clamp(wanted, least, largest);
    Indices worst;
    worst.reserve(size);
    const Index each = size / (4 * variables.group_count);
    for (Index group = 0; group < variables.group_count; ++group) {
        const Index first = variables.group_start(group);
        const Index count = variables.group_start(group + 1) - first;
        for (const std::vector<float>* keys : {&rising_, &falling_}) {
            simd::select_highest(std::span(*keys).subspan(first, count), 0, each, first, worst);
        }
    }

    // `last` has its newest members first, and so has the result.
    is_chosen_.resize(variables.size());
    Indices chosen(size + 1);
    Index count = 0;
    const auto offer = [&](Index v, bool is_wanted) { // a branch would mispredict
        const std::uint8_t takes =
            (is_wanted ? 1 : 0) & (count < size ? 1 : 0) & (is_chosen_[v] ^ 1);
        chosen[count] = v;
        count += takes;
        is_chosen_[v] |= takes;
    };
    std::ranges::for_each(worst, [&](Index v) { offer(v, true); });
    for (const bool free : {true, false}) {
        std::ranges::for_each(last, [&](Index v) { offer(v, variables.is_free(v) == free); });
    }
    chosen.resize(count);
    std::ranges::for_each(chosen, [&](Index v) { is_chosen_[v] = 0; });
    return chosen;
}

Indices Violations::shrunk_samples() {
    const Index samples = variables_->sample_count();
    const Index most = samples / 3;
    if (movable_ > most) {
        return {};
    }
    // The nearest of the others come too, since scores will still move a little.
    for (Index first = 0; first < variables_->size(); first += samples) {
        for (Index s = 0; s < samples; ++s) {
            rising_[s] = std::max({rising_[s], rising_[first + s], falling_[first + s]});
        }
    }
    Indices positions;
    simd::select_highest(std::span(rising_).first(samples), -std::numeric_limits<float>::infinity(),
                         std::min(most, movable_ + movable_ / 2 + 32), 0, positions);
    return positions;
}

} // namespace mercer::detail::qp
