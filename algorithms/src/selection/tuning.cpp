// A whole call of `tune`: its checks, its outer folds and its warnings.

#include "selection/edges.hpp"
#include "selection/study.hpp"
#include "supervision.hpp"

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer {
namespace detail {
namespace {

/// Throws for ways of making folds that cannot go together.
void check_fold_options(const TuneOptions& options, Index size) {
    if (!options.groups.empty()) {
        require_one_per_sample("group numbers", std::ssize(options.groups), size);
    }
    if (options.group_duplicates == true && !options.given_folds.empty()) {
        fail<OptionError>("the folds are given, so duplicates cannot be grouped");
    }
    if (options.outer_folds && !options.given_folds.empty()) {
        fail<OptionError>("the folds are given, so they cannot be made again inside outer folds");
    }
}

} // namespace

TuneResult tune_among(const Peers& peers, const Learner& learner, const Kernel& kernel,
                      const Samples& x, const Targets& targets, const TuneOptions& options,
                      const Control& control, const Spelling& spell) {
    require_one_per_sample("targets", size_of(targets), x.size());
    check_supervision(learner, targets, options.weights);
    const Indices playing = rows_in_play(x.size(), options.weights, std::get_if<Labels>(&targets),
                                         class_weights_of(learner));
    const bool has_classes = kind_of(targets) == TargetKind::classes;
    const Metric metric = options.metric.value_or(has_classes ? Metric::accuracy : Metric::rmse);
    if (is_for_classes(metric) != has_classes) {
        fail<OptionError>("the metric {} is for {}, which the algorithm does not predict",
                          to_string(metric), is_for_classes(metric) ? "classes" : "quantities");
    }
    Study study{peers, learner, {x, kernel}, targets, options, metric, control, Run(control)};
    check_fold_options(options, x.size());
    const Copies copies(x, targets, playing);
    const bool would_flatter = copies.count() > 0 && !copies.are_by_chance();
    if (options.group_duplicates.value_or(would_flatter && options.given_folds.empty())) {
        study.copies = options.group_duplicates ? copies.equal_samples() : copies.groups();
    }
    std::optional<HeldOutPredictions> held_out;
    std::vector<double> outer_scores;
    std::optional<double> outer_baseline;
    if (options.outer_folds) {
        Reservation for_folds;
        const std::vector<Fold> folds =
            study.folds_of(playing, {.folds = *options.outer_folds}, for_folds);
        FoldScores scores(study.scorer, folds, 1, 1, study.run, true);
        for (Index k = 0; k < std::ssize(folds); ++k) {
            const auto [inner, samples] =
                search_kernels(study, folds[k].training, folds[k].training);
            study.run.check();
            scores.record(k, 0, inner.model, samples, control);
        }
        outer_scores = to_vector(scores.finish());
        held_out = scores.predictions(0);
        outer_baseline = baseline_on_folds(study.scorer, folds, 1, study.run);
    }
    TuneResult result = search_kernels(study, playing, sequence(x.size())).first;
    if (held_out) {
        result.held_out = std::move(held_out);
    }
    const double baseline = outer_baseline.value_or(std::exchange(result.breakdown, {})->baseline);
    if (result.held_out) {
        result.breakdown = ScoreBreakdown::of(subset_of(targets, result.held_out->rows),
                                              result.held_out->values, metric);
        result.breakdown->baseline = baseline;
    }
    const ScoredGrid scored{result.grid, result.candidates, result.candidates[result.best], metric};
    std::ranges::copy(edge_warnings(scored, options.grid.empty(), spell),
                      std::back_inserter(result.warnings));
    if (would_flatter && options.group_duplicates != true) {
        result.warnings.push_back(fmt::format(
            "{} of the {} rows are duplicates of an earlier one, so {}", copies.count(),
            playing.size(),
            study.copies.empty()
                ? "a fold may be validated on rows that it trained on, and its score may flatter"
                : "no fold trains on a copy of a row that it validates"));
    }
    result.outer_scores = std::move(outer_scores);
    if (const double count = peers.sum(static_cast<double>(study.unconverged)); count > 0) {
        result.warnings.push_back(fmt::format("{} of the search's fits did not converge", count));
    }
    if (peers.sum(study.failure.empty() ? 0.0 : 1.0) > 0) {
        result.warnings.push_back(
            "some points of the grid could not be fitted: " +
            (study.failure.empty() ? "another process met the error" : study.failure));
    }
    return result;
}

} // namespace detail

TuneResult tune(const Learner& learner, const Kernel& kernel, const Samples& x,
                const Targets& targets, const TuneOptions& options, const Control& control) {
    return detail::tune_among(*detail::Peers::alone(), learner, kernel, x, targets, options,
                              control);
}

} // namespace mercer
