// Feasible starting points.
#include "svm/machine.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail::svm {
namespace {

Index group_of(const qp::Dual& dual, std::size_t v) {
    return dual.groups.empty() ? 0 : dual.groups[v];
}

std::array<double, qp::max_groups> sums_of(const qp::Dual& dual) {
    std::array<double, qp::max_groups> sums = {};
    for (std::size_t v = 0; v < dual.start.size(); ++v) {
        sums[group_of(dual, v)] += dual.start[v];
    }
    return sums;
}

/// Moves variables until the groups have these sums: free ones first, and those at 0 last.
void reach_sums(qp::Dual& dual, std::array<double, qp::max_groups> wanted) {
    const auto have = sums_of(dual);
    std::array missing = {wanted[0] - have[0], wanted[1] - have[1]};
    for (int pass = 0; pass < 3; ++pass) {
        for (std::size_t v = 0; v < dual.start.size(); ++v) {
            double& value = dual.start[v];
            double& rest = missing[group_of(dual, v)];
            const bool is_free = value > dual.lower[v] && value < dual.upper[v];
            if (rest != 0 && (is_free || (pass == 1 && value != 0) || pass == 2)) {
                const double moved = std::clamp(value + rest, dual.lower[v], dual.upper[v]);
                rest = moved == value + rest ? 0 : rest - (moved - value);
                value = moved;
            }
        }
    }
}

} // namespace

void start_with_sums(qp::Dual& dual, double total) {
    std::array<double, qp::max_groups> wanted = {};
    for (std::size_t v = 0; v < dual.target.size(); ++v) {
        wanted[group_of(dual, v)] = dual.lower[v] < 0 ? -total : total;
    }
    dual.start.assign(dual.target.size(), 0);
    reach_sums(dual, wanted);
}

void start_near(qp::Dual& dual, IndexSpan rows, std::span<const double> beta, double scale) {
    std::vector<double> guess(std::ranges::max(dual.samples) + 1);
    for (std::size_t k = 0; k < rows.size(); ++k) {
        if (rows[k] < std::ssize(guess)) {
            guess[rows[k]] = beta[k];
        }
    }
    const auto wanted = sums_of(dual);
    if (wanted[0] != 0) { // the ν forms fix Σ|β|
        double size = 0;
        for (const Index row : dual.samples) {
            size += std::abs(guess[row]);
        }
        scale = size > 0 ? (std::abs(wanted[0]) + std::abs(wanted[1])) / size : 0;
    }
    dual.start.resize(dual.target.size());
    for (std::size_t v = 0; v < dual.start.size(); ++v) {
        const double value = scale * guess[dual.samples[v % dual.samples.size()]];
        // What was at a bound stays there, in spite of rounding.
        dual.start[v] = std::clamp(value * (1 + 1e-14), dual.lower[v], dual.upper[v]);
    }
    reach_sums(dual, wanted);
}

double path_scale(double ratio, Index free, Index support) {
    // As C grows, the variables at their bounds grow with it, and the free ones hardly do.
    return ratio < 1 || 2 * free < support ? ratio : 1;
}

WarmStart::WarmStart(const std::optional<Model>& model, const ModelData& wanted, Index samples) {
    if (!model) {
        return;
    }
    former_ = &impl(*model);
    if (former_->algorithm != wanted.algorithm || former_->classes != wanted.classes ||
        former_->as<SvmState>().samples != samples) {
        fail("the warm start must be a model of {} on the same {} samples and classes",
             wanted.algorithm->name, samples);
    }
    const auto& state = former_->as<SvmState>();
    if (std::ssize(state.free_counts) != former_->outputs()) {
        fail("the warm start must be a model that Mercer fitted, not an imported one");
    }
    if (const std::optional<double> c = wanted.as<SvmState>().c; c && state.c > 0) {
        ratio_ = *c / *state.c;
    }
}

void WarmStart::apply(qp::Dual& dual, Index output) const {
    if (former_ == nullptr) {
        return;
    }
    const auto& state = former_->as<SvmState>();
    const Indices& starts = state.dual.starts;
    const Index count = starts[output + 1] - starts[output];
    if (count == 0) {
        return;
    }

    const double scale = path_scale(ratio_, state.free_counts[output], count);
    start_near(dual,
               gather(state.support, IndexSpan(state.dual.rows).subspan(starts[output], count)),
               std::span(state.dual.values).subspan(starts[output], count), scale);
}

} // namespace mercer::detail::svm
