#pragma once

#include <mercer/gram.hpp>

#include <optional>

/// Grams of low rank, on which algorithms take time linear in the number of samples and give models
/// whose size does not depend on it. <mercer/kernels.hpp> has `random_fourier`.
namespace mercer {

/// How `nystroem` chooses the samples that stand for the rest.
enum class Landmarks {
    pivoted, ///< Drawn in turns, with more where the kernel is least explained so far.
    uniform,
};

/// Give `rank`, `error` or both; or else `rows`.
struct NystroemOptions {
    detail::ByName by_name = {};
    /// The most landmarks. Those that add nothing, such as duplicates, are dropped.
    std::optional<Index> rank = {};
    /// Take only as many landmarks as bring `approximation_error` under this.
    std::optional<double> error = {};
    Landmarks landmarks = Landmarks::pivoted; ///< How they are drawn.
    /// The samples to use as landmarks, instead of drawing them.
    std::vector<Index> rows = {};
};

/// K ≈ K(·, Z)·K(Z, Z)⁻¹·K(Z, ·) for landmarks Z among the samples: any kernel, on any data. Throws
/// DataError if the Gram is found to be indefinite, is centred, repaired or of low rank already, or
/// needs more landmarks than fit the memory budget.
Gram nystroem(const Gram& gram, const NystroemOptions& options, const Control& control = {});

/// The map φ of a low-rank Gram, whose entries are φ(xᵢ)·φ(xⱼ). It takes new samples too.
/// Throws DataError for any other Gram.
Expansion feature_map(const Gram& gram);

/// Estimated on up to 1,000 samples: trace(K − K̂)/trace(K) for Nyström Grams, and ‖K − K̂‖/‖K‖ in
/// the Frobenius norm for Fourier features. Throws DataError for any other Gram.
double approximation_error(const Gram& gram);

} // namespace mercer
