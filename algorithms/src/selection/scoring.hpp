#pragma once

#include <mercer/detail/dense.hpp>
#include <mercer/detail/learners.hpp>

namespace mercer::detail {

/// A metric in two steps, so that the predictions of several models can be scored together.
class Scorer {
public:
    /// `targets` must outlive it.
    Scorer(const Targets& targets, Metric metric);

    /// The numbers that `outcomes` gives for each sample.
    Index outcome_size() const { return metric_ == Metric::auc ? std::ssize(labels_) : 1; }
    /// How `model` does on `x`, the samples at `rows`, with a column for each: its prediction of a
    /// quantity; whether its class is right; its loss; or the true class's margin over each other.
    arma::mat outcomes(const Model& model, const Samples& x, IndexSpan rows,
                       const Control& control) const;
    double score(const arma::mat& outcomes, IndexSpan rows) const;

private:
    Indices positions_in(const Model& model) const;
    arma::mat margins(const Model& model, const arma::mat& values, IndexSpan rows) const;

    const Targets& targets_;
    Metric metric_;
    std::vector<Label> labels_; ///< The distinct ones, sorted.
    Indices classes_;           ///< Each sample's position among them.
};

/// The scores of some candidates on the folds of a cross-validation. If a fold is too small for the
/// metric, each repeat's predictions are scored together, and all its folds get that score.
class FoldScores {
public:
    /// `scorer` and `folds` must outlive it. `folds` holds `repeats` partitions, one after another.
    FoldScores(const Scorer& scorer, Metric metric, const std::vector<Fold>& folds, Index repeats,
               Index candidates, const Run& run);

    /// `x` is all the samples. Calls for different folds or candidates may be concurrent.
    void record(Index fold, Index candidate, const Model& model, const Samples& x,
                const Control& control);
    void record_failure(Index fold, Index candidate) {
        scores_(fold, candidate) = arma::datum::nan;
    }
    /// One column for each candidate, from what all the processes recorded.
    arma::mat finish(const Peers& peers = *Peers::alone());

private:
    const Scorer& scorer_;
    const std::vector<Fold>& folds_;
    Index repeats_;
    Reservation reserved_;
    arma::mat scores_;
    Indices starts_ = {0}; ///< Of each fold's rows, among all folds'.
    arma::mat outcomes_;   ///< Candidate by candidate, if they are pooled.
};

} // namespace mercer::detail
