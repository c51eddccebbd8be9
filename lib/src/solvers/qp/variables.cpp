#include "solvers/qp/variables.hpp"

#include <algorithm>
#include <cmath>

namespace mercer::detail::qp {

Variables::Variables(const Dual& dual)
    : samples(dual.samples), diagonal(dual.diagonal), scores(dual.target), lower(dual.lower),
      upper(dual.upper), groups(dual.groups), group_count(groups.empty() ? 1 : max_groups),
      beta_(scores.size()), rise_mask_(scores.size()), fall_mask_(scores.size()) {
    groups.resize(scores.size());
    for (Index v = 0; v < size(); ++v) {
        set_beta(v, 0);
    }
}

Indices Variables::variables_of(IndexSpan positions) const {
    Indices result;
    result.reserve(positions.size() * (size() / sample_count()));
    for (Index first = 0; first < size(); first += sample_count()) {
        for (const Index position : positions) {
            result.push_back(first + position);
        }
    }
    return result;
}

Variables Variables::select(IndexSpan positions) const {
    const Indices which = variables_of(positions);
    Variables part;
    part.samples = gather(samples, positions);
    part.diagonal = gather(diagonal, positions);
    part.scores = gather(scores, which);
    part.lower = gather(lower, which);
    part.upper = gather(upper, which);
    part.groups = gather(groups, which);
    part.group_count = group_count;
    part.beta_ = gather(beta_, which);
    part.rise_mask_ = gather(rise_mask_, which);
    part.fall_mask_ = gather(fall_mask_, which);
    return part;
}

void Variables::set_beta(Index v, double value) {
    constexpr float blocked = std::numeric_limits<float>::infinity();
    beta_[v] = value;
    rise_mask_[v] = value < upper[v] ? 0 : -blocked;
    fall_mask_[v] = value > lower[v] ? 0 : blocked;
}

Index Variables::group_start(Index group) const {
    return std::ranges::lower_bound(groups, group) - groups.begin();
}

simd::ScoreRange Variables::range(Index group) const {
    const Index first = group_start(group);
    return {scores.data() + first, rise_mask_.data() + first, fall_mask_.data() + first,
            group_start(group + 1) - first};
}

Extremes Variables::extremes() const {
    Extremes result;
    for (Index group = 0; group < group_count; ++group) {
        std::tie(result.highest[group], result.lowest[group]) = simd::score_extremes(range(group));
    }
    return result;
}

std::array<double, max_groups> Variables::offsets() const {
    std::array<double, max_groups> sums = {};
    std::array<double, max_groups> free = {};
    for (Index v = 0; v < size(); ++v) {
        if (is_free(v)) {
            sums[groups[v]] += scores[v];
            ++free[groups[v]];
        }
    }
    const auto [highest, lowest] = extremes();
    for (Index g = 0; g < group_count; ++g) {
        sums[g] = free[g] > 0                  ? sums[g] / free[g]
                  : !std::isfinite(highest[g]) ? lowest[g]
                  : !std::isfinite(lowest[g])  ? highest[g]
                                               : (highest[g] + lowest[g]) / 2;
    }
    return sums;
}

double Variables::objective(const Dual& dual) const {
    return -(simd::dot(beta_, dual.target) + simd::dot(beta_, scores)) / 2;
}

void Variables::subtract(std::span<const double> change) {
    for (Index first = 0; first < size(); first += sample_count()) {
        for (Index s = 0; s < sample_count(); ++s) {
            scores[first + s] -= change[s];
        }
    }
}

Change::Change(const Variables& variables, const Step& step) {
    std::vector<std::pair<Index, double>> moves;
    moves.reserve(step.variables.size());
    for (std::size_t k = 0; k < step.variables.size(); ++k) {
        const Index v = step.variables[k];
        if (step.values[k] != variables.beta()[v]) {
            moves.emplace_back(variables.owner(v), step.values[k] - variables.beta()[v]);
        }
    }
    if (variables.size() > variables.sample_count()) { // a sample's moves must be adjacent
        std::ranges::sort(moves);
    }
    positions.reserve(moves.size());
    amounts.reserve(moves.size());
    for (const auto& [position, amount] : moves) {
        if (positions.empty() || positions.back() != position) {
            positions.push_back(position);
            amounts.push_back(0);
        }
        amounts.back() += amount;
    }
    for (const double amount : amounts) {
        norm1 += std::abs(amount);
        norm2 += amount * amount;
    }
    norm2 = std::sqrt(norm2);
}

} // namespace mercer::detail::qp
