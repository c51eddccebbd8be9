#pragma once

#include "auto/layout.hpp"

#include <mercer/algorithms/validation.hpp>
#include <mercer/gram.hpp>

#include <chrono>
#include <mutex>

namespace mercer::detail::automatic {

/// Which rows are held out, and in what order the others are taken.
struct Division {
    /// `classes` has the rows of each class, or is empty for a quantity.
    Division(const Samples& x, const Targets& targets, const std::vector<Indices>& classes,
             std::uint64_t seed);

    /// Some of five folds, which hold out enough rows to be scored. Exact copies stay together. The
    /// training rows are in a random order, each beginning of which has the classes in proportion.
    std::vector<Fold> folds;
    Indices all; ///< In that order too.
    /// How many rows come first in each, and are never held out: one of each class, so that every
    /// fit knows them all.
    Index leading_rows = 0;

    /// At most `count` of some rows to learn from: no copies, and the classes as evenly as can be.
    Indices to_learn_from(const Indices& rows, Index count) const;

private:
    Indices originals_; ///< For each row, the one that stands for it and its copies.
    Indices class_of_;  ///< Empty for a quantity.
};

/// The size of one fit.
struct FitSize {
    Index rows;
    std::optional<Index> rank = {};
};

/// How much is done at each step. Without a limit on time, it does not depend on the machine.
class Effort {
public:
    /// `functions` is the number of classes' functions, or 0 for a quantity, and `factors` is how
    /// many Cholesky factors a step of learning takes, in units of one with its inverse.
    Effort(const FeatureLayout& layout, Index rows, Index functions, double factors,
           const Control& control, const Run& run);

    /// The rows that the kernel is learned from, if it is learned `times` in all, `workers` at
    /// once.
    Index learning_rows(Index times, Index workers);
    /// Whether learning has had its share of the time.
    bool is_learning_late() const;
    /// Tells how fast the machine is.
    void record_learning_step(Index rows);

    /// For the next fit of that many rows, with `fits_left` to share the time that remains.
    FitSize fit_size(Index rows, Index fits_left, Index memory);
    /// Whether the time and the memory that are left would do for learning from neighbours.
    bool can_try_neighbours() const;
    /// Whether any limit has made it do less.
    bool is_cut_short() const { return is_cut_short_; }

private:
    double seconds() const;
    double learning_operations(Index rows) const;
    double fit_operations(const FitSize& size) const;

    double entry_operations_; ///< Of one kernel value.
    double row_bytes_;        ///< That a fit holds for each row.
    Index rows_;
    Index functions_;
    double factors_;
    std::optional<double> time_limit_;
    Index memory_;
    double speed_; ///< In operations a second.
    double learned_operations_ = 0;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::mutex guard_;
    bool is_cut_short_ = false;
};

/// The Gram of a fit of that size, on the first of `rows`.
Gram gram_for(const Kernel& kernel, const Samples& x, const Indices& rows, const FitSize& size,
              const Control& control);

} // namespace mercer::detail::automatic
