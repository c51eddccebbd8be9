#pragma once

#include <mercer/gram.hpp>

#include <optional>
#include <string_view>

/// Mercer's theorem at work: testing a kernel, expanding it, and repairing it.
namespace mercer {

/// What the samples show of a kernel.
enum class Verdict {
    positive_definite,
    positive_semidefinite,
    indefinite,
    asymmetric,
    inconclusive, ///< Too large to decompose, and a search found no fault.
};

/// The enumerator's name.
std::string_view to_string(Verdict verdict);

/// Evidence against a kernel that can be verified with `Gram::block(rows, rows)`.
struct Witness {
    std::vector<Index> rows; ///< Positions among the Gram's samples.
    /// A unit vector a over `rows`; empty for an asymmetric pair.
    std::vector<double> coefficients;
    /// aᵀKa, which is negative; or, for a pair (i, j), Kᵢⱼ − Kⱼᵢ.
    double value = 0;
};

/// What `check_mercer` found.
struct MercerReport {
    Verdict verdict = Verdict::inconclusive; ///< On these samples.
    /// Whether the kernel is valid on all data. If not, a good verdict says only that these samples
    /// do not refute it.
    bool valid_by_construction = false;
    /// Whether Kᵢⱼ² ≤ KᵢᵢKⱼⱼ for every pair, and no Kᵢᵢ is negative.
    bool satisfies_cauchy_schwarz = true;
    /// Of ½(K + Kᵀ). Without a decomposition they are estimates that lie inside the spectrum.
    double min_eigenvalue = 0;
    double max_eigenvalue = 0; ///< Likewise.
    /// n·ε·‖K‖: eigenvalues up to this size count as 0.
    double tolerance = 0;
    /// These need the decomposition. The condition number is infinite below full rank.
    std::optional<Index> rank;
    std::optional<double> condition_number; ///< The largest eigenvalue over the least.
    std::vector<double> eigenvalues;        ///< Falling.
    /// Given when the verdict is `indefinite` or `asymmetric`.
    std::optional<Witness> witness;
};

/// Tests symmetry, from both triangles, the Cauchy–Schwarz inequality and the spectrum. If two
/// copies of the matrix do not fit the memory budget, it searches for a negative direction instead.
MercerReport check_mercer(const Gram& gram, const Control& control = {});

/// k(x, z) ≈ Σⱼ λⱼ ψⱼ(x) ψⱼ(z), with the samples standing in for the distribution of x.
struct MercerExpansion {
    std::vector<double> eigenvalues; ///< λ, falling: those of K/n.
    Expansion eigenfunctions;        ///< ψ, each of mean square 1 on the samples.
};

/// The first `terms` terms, or as many as have an eigenvalue above rounding error. Throws DataError
/// if the Gram is found to be indefinite, and Error if the eigenvectors do not converge.
MercerExpansion mercer_expansion(const Gram& gram, Index terms, const Control& control = {});

/// What `repair` does with negative eigenvalues.
enum class Repair {
    clip,  ///< Negative eigenvalues become 0.
    flip,  ///< Negative eigenvalues change sign.
    shift, ///< The diagonal rises until the smallest eigenvalue is 0.
};

/// A positive semidefinite Gram made from any symmetric one, held in memory. With `clip` and
/// `flip`, a model predicts its fitted values on the training samples; `shift` only regularises the
/// fit. Throws DataError unless four copies of the matrix fit the memory budget.
Gram repair(const Gram& gram, Repair method, const Control& control = {});

} // namespace mercer
