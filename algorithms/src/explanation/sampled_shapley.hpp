#pragma once

#include "explanation/walks/walker.hpp"

namespace mercer::detail::shapley {

/// Shapley values of any game. Against each background row, they are the mean of what each column's
/// step adds on some random walks. Where the two rows differ in so few columns that it costs no
/// more than twice as much, every mixture is tried instead, which is exact.
class SampledValues {
public:
    /// `payoffs` has those of all the game's samples. Both must outlive it.
    SampledValues(const Game& game, const arma::mat& payoffs, Index permutations);

    double thread_bytes(const Run& run) const;

    /// With a row for each column, and a column for each payoff.
    struct Estimate {
        arma::mat values, variances;
    };
    /// The walks depend on the seed, and not on which other rows are explained.
    Estimate of(Index row, const Run& run) const;

private:
    /// These add to `sums` for each background row. A walk is given for each, in any order.
    void enumerate(Index row, std::span<const Walk> ways, Estimate& sums, const Run& run) const;
    void sample(Index row, std::span<const Walk> ways, Estimate& sums, const Run& run) const;
    /// The mean of each column's step in the two directions, whose payoffs are `along`.
    arma::mat steps_of(Index row, const Walk& walk, const arma::mat& along) const;

    const Game& game_;
    const arma::mat& payoffs_;
    Walker walker_;
    Index walks_; ///< From each background row. Two are needed to see their variance.
};

} // namespace mercer::detail::shapley
