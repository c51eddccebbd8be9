#pragma once

#include <mercer/detail/program.hpp>
#include <mercer/detail/simd_sequences.hpp>

/// What the kernels that compare two sequences by dynamic programming share.
namespace mercer::detail {

/// Comparing two sequences takes the product of their lengths.
inline constexpr Index longest_compared = 100'000;

/// A sample as such a kernel reads it.
struct StepSequence {
    std::vector<double> steps; ///< One after another.
    double self;               ///< The kernel's value with itself.
};

/// The samples that `make` gives for each position. It is called concurrently.
Samples make_sequences(Index size, const Run& run, const std::function<StepSequence(Index)>& make);

struct SequenceMethod {
    Index width;             ///< The numbers in a step.
    double cell_cycles;      ///< For one step of each sequence.
    Index table_numbers = 1; ///< That `compare` holds for each step of each lane.
    Index band = 0;          ///< If above 0, only steps nearer than this are compared.
    Bound bound = {};
    std::function<void(const simd::SequencePairs&)> compare;
};

/// `reference` comes from `make_sequences`.
std::shared_ptr<const Source> make_sequence_source(const Samples& reference, SequenceMethod method);

/// The method's value for `steps` with themselves.
double compare_with_itself(const SequenceMethod& method, std::span<const double> steps);

} // namespace mercer::detail
