#include "selection/scoring.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/random.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run.hpp>

#include <algorithm>

namespace mercer {
namespace detail {

Index size_of(const Targets& targets) {
    return std::visit([](const auto& own) { return static_cast<Index>(own.size()); }, targets);
}

Targets subset_of(const Targets& targets, IndexSpan rows) {
    if (const auto* labels = std::get_if<Labels>(&targets)) {
        return Labels(gather(labels->values(), rows), labels->names());
    }
    return gather(std::get<std::vector<double>>(targets), rows);
}

} // namespace detail

std::vector<Fold> make_folds(const Targets& targets, const FoldOptions& options,
                             const Control& control) {
    using namespace detail;
    const Index n = size_of(targets);
    if (options.folds < 2 || options.repeats < 1 || options.repeats > 1000) {
        fail<OptionError>(
            "folds is {} and repeats {}, but they must be at least 2, and from 1 to 1000",
            options.folds, options.repeats);
    }
    if (options.folds > n) {
        fail("there are {} folds, but only {} samples", options.folds, n);
    }
    Generator random(control.seed);
    std::vector<Fold> folds;
    for (Index repeat = 0; repeat < options.repeats; ++repeat) {
        // Dealt in turn, class after class.
        Indices order = random.shuffled(sequence(n));
        if (const auto* labels = std::get_if<Labels>(&targets)) {
            std::ranges::stable_sort(order, {}, [&](Index i) { return labels->values()[i]; });
        }
        Indices homes(n);
        for (Index k = 0; k < n; ++k) {
            homes[order[k]] = k % options.folds;
        }
        for (Index home = 0; home < options.folds; ++home) {
            Fold& fold = folds.emplace_back();
            for (Index i = 0; i < n; ++i) {
                (homes[i] == home ? fold.validation : fold.training).push_back(i);
            }
        }
    }
    return folds;
}

std::vector<double> cross_validate(const std::function<Model(std::span<const Index>)>& fit,
                                   const Samples& x, const Targets& targets, Metric metric,
                                   const FoldOptions& options, const Control& control) {
    detail::require_one_per_sample("targets", detail::size_of(targets), x.size());
    const detail::Run run(control);
    const std::vector<Fold> folds = make_folds(targets, options, control);
    const detail::Scorer scorer(targets, metric);
    detail::FoldScores scores(scorer, metric, folds, options.repeats, 1, run);
    for (Index k = 0; k < std::ssize(folds); ++k) {
        run.check();
        const auto fraction = [&] {
            return static_cast<double>(k) / static_cast<double>(folds.size());
        };
        scores.record(k, 0, fit(folds[k].training), x, run.nested(1, "validating", fraction));
    }
    return detail::to_vector(scores.finish());
}

} // namespace mercer
