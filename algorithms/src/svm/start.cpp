// Feasible starting points.
#include "svm/machine.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail::svm {
void start_with_sums(qp::Dual& dual, double total) {
    qp::GroupSums wanted = {};
    for (std::size_t v = 0; v < dual.target.size(); ++v) {
        wanted[dual.group(v)] = dual.lower[v] < 0 ? -total : total;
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
