#pragma once

#include <mercer/kernel.hpp>

/// Kernels on `Samples::strings`, over any alphabet: a symbol is a Unicode code point. None is
/// normalised; `normalize` does that. Each factory throws OptionError for a parameter out of range.
namespace mercer {

/// For `spectrum`.
struct SpectrumOptions {
    detail::ByName by_name = {};
    Index length = 3; ///< Of the substrings that are counted.
};
/// Σᵤ count(u in x)·count(u in z), over all strings u of that length.
Kernel spectrum(const SpectrumOptions& options = {});

/// The number of different words that x and z both hold, in any letter case. A word is a run of
/// letters and digits, or one Chinese or Japanese sign.
Kernel words();

/// For `weighted_degree`.
struct WeightedDegreeOptions {
    detail::ByName by_name = {};
    Index degree = 8; ///< The longest match that counts.
};
/// Σₖ βₖ·(the positions at which x and z have the same k symbols), for k from 1 to d = `degree`,
/// with βₖ = 2(d − k + 1)/(d(d + 1)). Strings of different lengths are lined up at their starts.
Kernel weighted_degree(const WeightedDegreeOptions& options = {});

/// For `subsequence`.
struct SubsequenceKernelOptions {
    detail::ByName by_name = {};
    Index length = 3;   ///< From 1 to 100.
    double decay = 0.5; ///< Above 0, and at most 1.
};

/// The sum, over each way that x and z both hold a subsequence of that length, of
/// decay^(its span in x + its span in z). A string may have 100,000 symbols.
Kernel subsequence(const SubsequenceKernelOptions& options = {});

} // namespace mercer
