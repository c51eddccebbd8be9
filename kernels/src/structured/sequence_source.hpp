#pragma once

#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/simd/sequences.hpp>

/// What the kernels that compare two sequences by dynamic programming share.
namespace mercer::detail {

/// Comparing two sequences takes the product of their lengths.
inline constexpr Index longest_compared = 100'000;

/// A sample as such a kernel reads it.
struct StepSequence {
    std::vector<double> steps; ///< One after another.
    double self;               ///< The kernel's value with itself.
};

/// How a kernel reads its samples. Each call may be concurrent.
struct SequenceReader {
    /// Throws DataError unless the kernel takes the samples.
    std::function<void(const Samples&)> require;
    /// The bytes that a sample's sequence depends on.
    std::function<std::string_view(const Samples&, Index)> bytes;
    std::function<StepSequence(const Samples&, Index, const Run&)> read;
};

/// The builder for the samples' sequences, which depend on the kernel's `parameter`. Reading a long
/// one takes as long as a comparison, so `kernel` remembers those of its first samples for as long
/// as they live. A model then takes them from its Gram, and a stopped fit ends at once.
Builder as_sequences(KernelNode& kernel, const Builder& x, std::string_view parameter,
                     const SequenceReader& reader);

struct SequenceMethod {
    Index width;             ///< The numbers in a step.
    double cell_cycles;      ///< For one step of each sequence.
    Index table_numbers = 1; ///< That `compare` holds for each step of each lane.
    Index band = 0;          ///< If above 0, only steps nearer than this are compared.
    Bound bound = {};
    std::function<void(const simd::SequencePairs&)> compare;
};

/// `reference` comes from `as_sequences`.
std::shared_ptr<const Source> make_sequence_source(const Samples& reference, SequenceMethod method);

/// The method's value for `steps` with themselves.
double compare_with_itself(const SequenceMethod& method, std::span<const double> steps);

} // namespace mercer::detail
