#include "solvers/qp/level.hpp"

#include "solvers/qp/block.hpp"

#include <algorithm>
#include <cmath>

namespace mercer::detail::qp {

namespace {

/// Rounds without a new least gap, near the rounding floor, that count as a stall.
constexpr Index patience = 10;
/// A level with no more variables than this is one working set.
Index whole_size(const SolverState& state) { return std::max<Index>(state.least_block, 192); }

} // namespace

Level::Level(Variables variables, KernelRows& rows, SolverState& state)
    : variables_(std::move(variables)), rows_(rows), state_(&state) {
    for (Index v = 0; v < variables_.size(); ++v) {
        if (variables_.is_free(v)) {
            working_set_.push_back(v);
        }
    }
}

void Level::solve() {
    double least_gap = infinity;
    for (Index idle = 0; !state_->is_spent();) {
        const Extremes extremes = variables_.extremes();
        const double gap = extremes.gap();
        if (gap < state_->tolerance) {
            return;
        }
        report(gap);
        state_->run.check();
        idle = gap < least_gap ? 0 : idle + 1;
        least_gap = std::min(least_gap, gap);

        bool moved = idle < patience || gap > 100 * rounding_floor();
        if (moved) {
            Indices shrunk;
            if (variables_.size() > whole_size(*state_)) {
                violations_.measure(variables_, extremes);
                shrunk = violations_.shrunk_samples();
            }
            moved = shrunk.empty() ? round(extremes) : descend(shrunk, gap);
        }
        if (!moved && !state_->is_spent()) {
            state_->tolerance = std::max(state_->tolerance, 2 * gap);
        }
    }
}

bool Level::round(const Extremes& extremes) {
    const bool whole = variables_.size() <= whole_size(*state_);
    working_set_ = whole ? sequence(variables_.size())
                         : violations_.next_working_set(working_set_, state_->least_block,
                                                        state_->largest_block);
    Block block(variables_, extremes, working_set_, rows_);
    const Index most = std::min(100 * tile_stride(std::ssize(working_set_)),
                                state_->max_iterations - state_->iterations);
    const Step step = block.solve(0.9 * state_->tolerance, whole ? 1e-4 : reduction(), most);
    state_->iterations += block.iterations();
    state_->met_negative_curvature |= block.met_negative_curvature();
    const Change change(variables_, step);
    if (precision() == Precision::f32 &&
        (change.positions.empty() || is_too_noisy(change, extremes.gap()))) {
        use_double();
        return true;
    }
    const std::vector<double> beta = gather(variables_.beta(), step.variables);
    const std::vector<double> scores = gather(variables_.scores, step.variables);
    if (whole) { // the block has every row
        product_ = block.combine(change.positions, change.amounts);
        commit(step, change);
    } else {
        apply(step, change);
    }
    for (std::size_t k = 0; k < beta.size(); ++k) {
        state_->decrease +=
            (step.values[k] - beta[k]) * (scores[k] + variables_.scores[step.variables[k]]) / 2;
    }
    return !change.positions.empty();
}

double Level::reduction() const {
    // Solving a part exactly is wasted, since the rest will move it again. Where each variable that
    // moves costs a new row, and the other threads wait for the block, it is best to stop sooner
    // still. A round on a device costs too much for that.
    return rows_.is_cached() || state_->least_block > 1 ? 0.15 : 0.3;
}

bool Level::descend(const Indices& positions, double gap) {
    KernelRows part = rows_.select(positions);
    Level inner(variables_.select(positions), part, *state_);
    Step step{variables_.variables_of(positions), {}};
    try {
        inner.solve();
        part.release();
        step.values = inner.variables_.beta();
        const Change change(variables_, step);
        if (precision() == Precision::f32 && is_too_noisy(change, gap)) {
            use_double();
        }
        apply(step, change);
        return !change.positions.empty();
    } catch (const Stopped&) {
        for (std::size_t k = 0; k < step.variables.size(); ++k) {
            variables_.set_beta(step.variables[k], inner.variables_.beta()[k]);
            variables_.scores[step.variables[k]] = inner.variables_.scores[k];
        }
        throw;
    }
}

bool Level::is_too_noisy(const Change& change, double gap) const {
    return state_->entry_error * change.norm2 > gap / 4;
}

void Level::use_double() {
    if (precision() == Precision::f32) {
        rows_ = rows_.in_double();
    }
}

void Level::apply(const Step& step) { apply(step, Change(variables_, step)); }

void Level::apply(const Step& step, const Change& change) {
    product_.assign(variables_.sample_count(), 0);
    rows_.combine(change.positions, change.amounts, product_); // the only part that can be stopped
    commit(step, change);
}

void Level::commit(const Step& step, const Change& change) {
    variables_.subtract(product_);
    for (std::size_t k = 0; k < step.variables.size(); ++k) {
        variables_.set_beta(step.variables[k], step.values[k]);
    }
    if (precision() == Precision::f32) {
        drift_ += state_->entry_error * change.norm1;
        path_length_ = std::hypot(path_length_, change.norm2);
    }
}

double Level::rounding_floor() const {
    // |Kᵢⱼ| ≤ √(KᵢᵢKⱼⱼ), and the terms of Kβ are rounded independently.
    double largest = 0;
    double squares = 0;
    for (Index v = 0; v < variables_.size(); ++v) {
        const double own = std::abs(variables_.diagonal[variables_.owner(v)]);
        largest = std::max(largest, own);
        squares += variables_.beta()[v] * own * variables_.beta()[v];
    }
    return 0x1p-52 * (4 * state_->target_scale + std::sqrt(largest) * std::sqrt(squares));
}

void Level::report(double gap) {
    if (state_->limits.report) {
        state_->first_gap = std::max(state_->first_gap, gap);
        state_->limits.report(std::log(state_->first_gap / gap) /
                              std::log(2 * state_->first_gap / state_->tolerance));
    }
}

} // namespace mercer::detail::qp
