#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/learners.hpp>

namespace mercer::detail {

/// Throws DataError unless the model predicts that many targets.
void require_one_per_output(Index targets, const Model& model);

/// How far the class at the position `own` is ahead of `other`, in one row of a classifier's
/// decision values.
double lead_of(const Model& model, const arma::mat& values, Index row, Index own, Index other);

/// A metric in two steps, so that the predictions of several models can be scored together.
class Scorer {
public:
    /// `targets` must outlive it.
    Scorer(const Targets& targets, Metric metric);

    /// The numbers that `outcomes` gives for each sample.
    Index outcome_size() const {
        return 1 + (ranks() ? std::ssize(labels_) : metric_ == Metric::log_loss ? 1 : 0);
    }

    /// How `model` does on `x`, the samples at `rows`, with a column for each. It starts with the
    /// prediction: a quantity, or a position among the targets' classes, or −1. Then comes the
    /// loss; or the true class's margin over each other; or each class's least margin over another.
    arma::mat outcomes(const Model& model, const Samples& x, IndexSpan rows,
                       const Control& control) const;

    double score(const arma::mat& outcomes, IndexSpan rows) const;

    /// Whether the metric means anything on those rows alone. Most need a few, and both of two
    /// classes or some variance among them.
    bool can_score(IndexSpan rows) const;

    /// The outcomes at a fold's validation rows of a model that ignores the features: it gives the
    /// training rows' commonest class, their classes' shares, or their mean.
    arma::mat blind_outcomes(const Fold& fold) const;

    /// `ScoreBreakdown::baseline`, on all the targets.
    double baseline() const;

    /// The first row of some outcomes, none of which is −1, as targets.
    Targets to_targets(const arma::vec& predictions) const;

private:
    bool ranks() const { return metric_ == Metric::auc || metric_ == Metric::average_precision; }
    /// F1 or the average precision of one class; NaN if the samples give it none.
    double class_score(const arma::mat& outcomes, const arma::vec& truth, Index own) const;
    Indices positions_in(const Model& model) const;
    arma::mat margins(const Model& model, const arma::mat& values, IndexSpan rows) const;

    const Targets& targets_;
    Metric metric_;
    std::vector<Label> labels_; ///< The distinct ones, sorted.
    Indices classes_;           ///< Each sample's position among them.
};

/// The scores of some candidates on the folds of a cross-validation. If a fold cannot be scored
/// alone, each repeat's predictions are scored together, and all its folds get that score.
class FoldScores {
public:
    /// `scorer` and `folds` must outlive it. `folds` holds `repeats` partitions, one after another.
    FoldScores(const Scorer& scorer, const std::vector<Fold>& folds, Index repeats,
               Index candidates, const Run& run, bool keeps_predictions = false);

    /// `x` is all the samples. Calls for different folds or candidates may be concurrent.
    void record(Index fold, Index candidate, const Model& model, const Samples& x,
                const Control& control);
    /// Also for a fold that is left out. Only one of the processes need record it.
    void record_failure(Index fold, Index candidate) {
        scores_(fold, candidate) = arma::datum::nan;
    }
    void record(Index fold, Index candidate, const arma::mat& outcomes);

    /// What all the processes have recorded so far, if each fold can be scored alone.
    arma::mat so_far(const Peers& peers) const {
        return peers.from_first(peers.sum(arma::mat(scores_)));
    }

    /// One column for each candidate, from what all the processes recorded.
    arma::mat finish(const Peers& peers = *Peers::alone());

    /// After `finish`: those of the first repeat. Nothing unless they were kept, which they are
    /// only in an eighth of the run's memory.
    std::optional<HeldOutPredictions> predictions(Index candidate) const;

private:
    const Scorer& scorer_;
    const std::vector<Fold>& folds_;
    Index repeats_;
    Reservation reserved_;
    arma::mat scores_;
    Indices starts_ = {0};  ///< Of each fold's rows, among all folds'.
    arma::mat outcomes_;    ///< Candidate by candidate, if they are pooled.
    arma::mat predictions_; ///< A column for each candidate.
};

/// The mean over the folds of the score of `Scorer::blind_outcomes`.
double baseline_on_folds(const Scorer& scorer, const std::vector<Fold>& folds, Index repeats,
                         const Run& run);

} // namespace mercer::detail
