#pragma once

#include <mercer/algorithms/learner.hpp>
#include <mercer/algorithms/learning.hpp>

namespace mercer {

/// The values to try for a kernel parameter, by its path; or for one of the learner's own, such as
/// `c`, `nu`, `epsilon` or `lambda`.
struct Axis {
    std::string name;           ///< Such as `c` or `rbf.gamma`.
    std::vector<double> values; ///< At least one.
};

/// Samples as they are encoded for one fit, and the kernel for them.
struct Encoded {
    Samples samples;                 ///< All of them, not just the training rows.
    Kernel kernel;                   ///< In place of the one that `tune` was given.
    std::vector<Kernel> rivals = {}; ///< In place of those of the options, if there are any.
};

/// What `tune` searches, and how it scores.
struct TuneOptions {
    detail::ByName by_name = {};
    /// Every combination is tried, up to 100,000. By default: C, ν or λ, and the kernel's length
    /// scale or a γ that it leaves to the data. That grid grows while its edge clearly scores best.
    std::vector<Axis> grid = {};
    /// Names for the default grid to leave out. Unless `epsilon` is one, Svr's default ε is scaled
    /// down with targets whose standard deviation is under about 0.18, since it would hold most of
    /// them.
    std::vector<std::string> fixed = {};
    Index folds = 5;   ///< How many parts the samples are divided into.
    Index repeats = 1; ///< How often they are shuffled and divided.
    /// Also repeat the whole search within this many folds, for a score that it has not seen.
    std::optional<Index> outer_folds = {};
    /// By default accuracy for classes, and RMSE for quantities.
    std::optional<Metric> metric = {};
    /// For the fits; scores are not weighted, but rows of weight 0 are in no fold.
    std::vector<double> weights = {};
    /// Gives all the samples, encoded by what the training rows alone show. Called concurrently.
    std::function<Encoded(std::span<const Index> training)> encode = {};
    /// Applied to each Gram before it is fitted: `nystroem`, say. Called concurrently.
    std::function<Gram(const Gram&, const Control&)> transform = {};
    /// Learn the kernel from each fit's training rows, with the search's weights. What the grid
    /// varies is held fixed, and the default grid varies nothing of the kernel.
    std::optional<KernelLearningOptions> learn = {};

    /// As in FoldOptions. They hold for the outer folds too, but given folds cannot be nested.
    std::vector<Index> groups = {};
    bool time_order = false;            ///< As in FoldOptions.
    std::vector<Fold> given_folds = {}; ///< As in FoldOptions.
    /// Whether equal samples are kept together, so that none is validated on a copy of itself. By
    /// default those with equal targets are, unless the columns are so coarse that rows coincide by
    /// chance.
    std::optional<bool> group_duplicates = {};

    /// More kernels to search on the same folds, each with the axes that it has.
    std::vector<Kernel> rivals = {};
};

/// One point of the grid, with its scores.
struct Candidate {
    std::vector<double> values;      ///< One for each axis.
    std::vector<double> fold_scores; ///< As `cross_validate`'s; NaN if a fit failed.
    double score = 0;                ///< Their mean, so NaN too if any is.
    /// Whether a search of the default grid found it so far behind after one or two folds that it
    /// left the others out. Those have NaN, and the score is the mean of the rest.
    bool is_given_up = false;
};

/// Each sample's prediction by a model that was not trained on it.
struct HeldOutPredictions {
    std::vector<Index> rows;  ///< Rising. One that no fold validates is left out.
    std::vector<Index> folds; ///< For each row, the one that validated it, from 0.
    Targets values;           ///< For each row, its prediction.
};

/// What `tune` found.
struct TuneResult {
    Model model;                               ///< The best candidate, fitted to all the samples.
    Metric metric;                             ///< The one that was used.
    std::vector<Axis> grid;                    ///< The axes that were searched.
    std::vector<Candidate> candidates;         ///< The last axis runs fastest.
    Index best = 0;                            ///< The first of the best.
    std::vector<double> outer_scores = {};     ///< One for each outer fold, if there are any.
    std::vector<std::string> warnings = {};    ///< What a user should be told, in sentences.
    std::optional<LearnedKernel> learned = {}; ///< For the last fit, if the options ask for it.
    /// The best score of the kernel and of each rival. The grid and candidates are the winner's.
    std::vector<double> kernel_scores = {};
    Index best_kernel = 0; ///< Its position in `kernel_scores`.
    /// From the outer folds if there are any, and otherwise from the best candidate's first repeat.
    /// Nothing if keeping every candidate's would take over an eighth of the memory.
    std::optional<HeldOutPredictions> held_out = {};
    /// Of those predictions. Its baseline is trained and scored fold by fold, as the model is.
    std::optional<ScoreBreakdown> breakdown = {};
};

/// A grid search by cross-validation. Whatever depends on the data, such as scaling or a default γ,
/// comes from each fold's training rows alone. Throws Stopped if the Control stops the search; a
/// stop in the last fit marks the model instead. A Gaussian process learns in each fold whatever
/// the grid does not vary. Throws OptionError for an axis that neither the kernel nor the learner
/// uses.
TuneResult tune(const Learner& learner, const Kernel& kernel, const Samples& x,
                const Targets& targets, const TuneOptions& options = {},
                const Control& control = {});

} // namespace mercer
