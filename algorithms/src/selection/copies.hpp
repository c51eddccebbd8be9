#pragma once

#include <mercer/detail/learners.hpp>

/// Rows that repeat another one exactly, target and all. A model that has trained on one copy has
/// been told the other's answer, so its score flatters.
namespace mercer::detail {

class Copies {
public:
    /// Among the `rows` that play a part.
    Copies(const Samples& x, const Targets& targets, IndexSpan rows);

    /// How many of the rows repeat an earlier one.
    Index count() const { return count_; }
    /// Whether the columns are so coarse that rows coincide by chance. New rows will then match old
    /// ones just as often, and a score that never sees that is too low.
    bool are_by_chance() const { return are_by_chance_; }
    /// For each sample, the first with the same features.
    const Indices& equal_samples() const { return equal_samples_; }
    /// The same, except that samples stand alone unless some of their equals are copies.
    const Indices& groups() const { return groups_; }

private:
    Indices equal_samples_;
    Indices groups_;
    Index count_ = 0;
    bool are_by_chance_ = false;
};

/// `make_folds`, such that no fold trains on a row with the same number in `together` as one that
/// it validates. Where the options leave the division free, those rows share a fold. Otherwise they
/// are taken out of the fold's training rows. `together` may be empty.
std::vector<Fold> make_folds_apart(const Targets& targets, FoldOptions options,
                                   const Indices& together, const Control& control);

} // namespace mercer::detail
