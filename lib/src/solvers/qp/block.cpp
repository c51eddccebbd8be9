#include "solvers/qp/block.hpp"

#include <algorithm>
#include <cmath>

namespace mercer::detail::qp {

namespace {

/// The working set by group, with padding between the groups.
Indices lay_out(const Variables& variables, IndexSpan working_set) {
    Indices slots;
    slots.reserve(working_set.size() + 2 * simd::padding);
    for (Index group = 0; group < variables.group_count; ++group) {
        for (const Index v : working_set) {
            if (variables.groups[v] == group) {
                if (!slots.empty() && variables.groups[slots.back()] != group) {
                    slots.resize(tile_stride(std::ssize(slots)), -1);
                }
                slots.push_back(v);
            }
        }
    }
    return slots;
}

} // namespace

Block::Block(const Variables& variables, const Extremes& extremes, IndexSpan working_set,
             const KernelRows& rows)
    : variables_(lay_out(variables, working_set)), size_(std::ssize(variables_)),
      stride_(tile_stride(size_)), memory_((4 + size_) * stride_, rows.precision()), beta_(stride_),
      lower_(stride_), upper_(stride_),
      epsilon_(rows.precision() == Precision::f32 ? 2 * float_rounding : 0x1p-52) {
    variables_.resize(stride_, -1);
    scores().zero();
    diagonal().zero();
    Indices positions(size_);
    Indices firsts;
    for (Index slot = 0, group = -1; slot < stride_; ++slot) {
        if (const Index v = variables_[slot]; v >= 0) {
            if (group != variables.groups[v]) {
                group = variables.groups[v];
                firsts.push_back(slot);
            }
            positions[slot] = variables.owner(v);
            lower_[slot] = variables.lower[v];
            upper_[slot] = variables.upper[v];
            beta_[slot] = variables.beta()[v];
            // Only differences matter, and float keeps them best near 0.
            const double centre = extremes.highest[group] / 2 + extremes.lowest[group] / 2;
            scores().set(slot, variables.scores[v] - (std::isfinite(centre) ? centre : 0));
        }
        set_beta(slot, beta_[slot]);
    }
    firsts.push_back(stride_);
    for (std::size_t k = 0; k + 1 < firsts.size(); ++k) {
        const auto part = [&](Index which) {
            return array(which).slice(firsts[k], firsts[k + 1] - firsts[k]);
        };
        ranges_.push_back({firsts[k], {part(0), part(1), part(2), part(3)}});
    }

    excerpts_ = rows.block(positions, matrix(), stride_);
    for (Index slot = 0; slot < size_; ++slot) {
        row(slot).slice(size_, stride_ - size_).zero();
        const auto& [cached, columns] = excerpts_[slot];
        diagonal().set(slot, columns ? cached.get((*columns)[slot]) : row(slot).get(slot));
    }
    fetch(0);
}

void Block::fetch(Index slot) {
    if (KernelRows::Excerpt& excerpt = excerpts_[slot]; excerpt.columns) {
        excerpt.copy_to(row(slot));
        excerpt.columns.reset();
    }
}

void Block::set_beta(Index slot, double value) {
    beta_[slot] = value;
    array(1).set(slot, value < upper_[slot] ? 0 : -infinity);
    array(2).set(slot, value > lower_[slot] ? 0 : infinity);
}

const Block::Range& Block::update(Index risen, Index fallen, double amount) {
    for (Range& range : ranges_) {
        const Index size = range.arrays.scores.size;
        range.extremes = simd::smo_update(range.arrays, row(risen).slice(range.first, size),
                                          row(fallen).slice(range.first, size), amount);
    }
    return *std::ranges::max_element(ranges_, {}, &Range::gap);
}

const Block::Range* Block::take_step(const Range& range) {
    const Index i = range.first + range.extremes.riser;
    fetch(i);
    const double own = diagonal().get(i);
    const double tiny = memory_.values().precision == Precision::f32 ? 1e-30 : 1e-290;
    const double least_curvature = std::max(2 * epsilon_ * std::abs(own), tiny);
    const Index j =
        range.first + simd::smo_partner(range.arrays, range.extremes,
                                        row(i).slice(range.first, range.arrays.scores.size),
                                        least_curvature);
    const double slope = range.extremes.highest - scores().get(j);
    const double curvature = own + diagonal().get(j) - 2 * row(i).get(j);
    met_negative_curvature_ |= curvature < -1e-4 * (std::abs(own) + std::abs(diagonal().get(j)));

    const double room_i = upper_[i] - beta_[i];
    const double room_j = beta_[j] - lower_[j];
    const double amount = std::min({slope / std::max(curvature, least_curvature), room_i, room_j});
    const double risen = amount == room_i ? upper_[i] : std::min(beta_[i] + amount, upper_[i]);
    const double fallen = amount == room_j ? lower_[j] : std::max(beta_[j] - amount, lower_[j]);
    if (!(amount > 0) || (risen == beta_[i] && fallen == beta_[j])) {
        return nullptr;
    }
    fetch(j);
    set_beta(i, risen);
    set_beta(j, fallen);
    return &update(i, j, amount);
}

Step Block::solve(double tolerance, double reduction, Index most_iterations) {
    // SMO zigzags in long, flat valleys. When it has not finished in this many steps, conjugate
    // gradients get a turn of about the same cost.
    const Index period = 10 * stride_;
    const Range* widest = &update(0, 0, 0);
    tolerance = std::max(tolerance, reduction * widest->gap());
    while (widest != nullptr && widest->gap() >= tolerance && iterations_ < most_iterations) {
        widest = take_step(*widest);
        if (++iterations_ % period == 0) {
            solve_free_variables();
            widest = &update(0, 0, 0);
        }
    }
    Step step;
    step.variables.reserve(size_);
    step.values.reserve(size_);
    for (Index slot = 0; slot < size_; ++slot) {
        if (variables_[slot] >= 0) {
            step.variables.push_back(variables_[slot]);
            step.values.push_back(beta_[slot]);
        }
    }
    return step;
}

std::vector<double> Block::combine(IndexSpan variables, std::span<const double> amounts) {
    // Only padding lies between the groups.
    const Index second = ranges_.back().first;
    const Index gap = second - variables_[second];
    std::vector<std::int32_t> slots(variables.size());
    for (std::size_t k = 0; k < variables.size(); ++k) {
        slots[k] =
            static_cast<std::int32_t>(variables[k] + (variables[k] < second - gap ? 0 : gap));
        fetch(slots[k]);
    }
    std::vector<double> sums(stride_);
    simd::accumulate(matrix(), stride_, slots, amounts, sums);
    sums.erase(sums.begin() + second - gap, sums.begin() + second);
    return sums;
}

} // namespace mercer::detail::qp
