#pragma once

#include <mercer/detail/simd/simd.hpp>

/// Dynamic programs between one sequence and a panel of others, with one pair in each lane.
namespace mercer::detail::simd {

inline constexpr Index sequence_lanes = 16;

struct SequencePairs {
    Index width;                 ///< The numbers in each step.
    std::span<const double> own; ///< One step after another.
    /// For each step, and each of its numbers, the lanes' values. Zeros follow a lane's last step.
    std::span<const double> panel;
    const Index* lengths; ///< Of each lane, in steps.
    double* out;          ///< Gets a value for each lane.
    void (*check)();      ///< Called every few milliseconds. It may throw, to stop the work.
};

/// The normalised global alignment kernel, where the local one has g = exp(−‖x − z‖²). Each step's
/// last number is no channel, but √(k(before, before)/k(through, through)) for the raw kernel k and
/// the sequence before and through that step. A `band` of 0 is none.
void align(const SequencePairs& pairs, Index band);

/// The subsequence kernel, where each step is a symbol other than 0.
void weigh_subsequences(const SequencePairs& pairs, Index length, double decay);

} // namespace mercer::detail::simd
