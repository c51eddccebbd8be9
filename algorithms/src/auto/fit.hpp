#pragma once

#include "auto/family.hpp"
#include "auto/plan.hpp"

#include <mercer/algorithms/auto.hpp>
#include <mercer/detail/model_data.hpp>

namespace mercer::detail::automatic {

/// The rows that a kernel is learned from, with their numbers squashed.
struct LearningSet {
    Indices rows;
    Samples samples;
    Indices active; ///< The layout's features that vary on them.
    KernelFamily family;

    /// With a row of `targets` for each of the rows.
    gp::Data data(const arma::mat& targets, bool has_intercept, const Run& run) const;
};

/// What the fits for a quantity and for classes share, from the start of one to its end.
class AutoFit {
public:
    /// `classes` has the rows of each, or is empty. `factors` is that of Effort.
    AutoFit(const Samples& samples, const Targets& targets, const std::vector<Indices>& classes,
            IndexSpan groups, double factors, const Control& given);

    /// Calls `task` for each fold, side by side, with a Control that has its share of the run.
    void for_each_fold(std::string_view stage,
                       const std::function<void(Index fold, const Control&)>& task) const;
    /// For a step that runs alone. After a stop, it never stops.
    Control alone(std::string_view stage) const;

    LearningSet learning_set(const Indices& rows, const Run& own) const;
    /// Whether the folds learned from nearly as many rows as learning from all would.
    bool have_folds_learned_enough() const;
    /// Climbs the likelihood times the prior from `start`, for at most that many steps.
    arma::vec learn(const LearningSet& set, gp::Inference& inference, const arma::vec& start,
                    Index steps);
    /// The kernel and noise at a point, on the samples as they were given. `added` is one more term
    /// on the squashed vectors.
    gp::Hyperparameters whole_kernel(const arma::vec& point,
                                     const std::optional<Kernel>& added = {}) const;
    /// The point at which the prior peaks.
    arma::vec origin() const { return arma::zeros(whole_family_.size()); }

    /// The size of the folds' fits, if each fold has that many.
    FitSize fold_size(Index fits);
    /// Calls `fit` for all the rows. After a stop it takes few of them, so that it ends soon.
    std::pair<Model, FitSize>
    fit_all(const std::function<Model(const FitSize&, const Control&)>& fit);
    /// The model of `row` with the functions of `fitted`, and a summary of all that was done.
    ModelData finish(const Algorithm& row, const Model& fitted, const FitSize& size) const;

    const Samples& x;
    const Control& control;
    Run run;
    Division division;
    FeatureLayout layout;
    Effort effort;
    /// Set if the run was stopped before the last fit.
    std::optional<StopReason> stopped;

private:
    bool is_for_classes_;
    Index workers_;
    Index learning_rows_;
    KernelFamily whole_family_;
    std::atomic<Index> steps_ = 0;
};

inline constexpr auto no_better_warning =
    "on held-out rows, the model is no better than one that ignores the features";

/// How a model's state keeps its HeldOutScores.
struct StoredScores {
    /// The number of rows, the baseline, and then each score; empty if there are none.
    std::vector<double> values = {};

    StoredScores() = default;
    explicit StoredScores(const HeldOutScores& scores);
    std::optional<HeldOutScores> scores(bool is_for_classes) const;
};

/// The two halves of `count` held-out rows. Whatever is chosen on one is scored on the other.
std::array<arma::uvec, 2> halves_of(arma::uword count);

} // namespace mercer::detail::automatic
