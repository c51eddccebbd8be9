#pragma once

#include <mercer/detail/gram/gram_node.hpp>

#include <array>

namespace mercer::detail::qp {

inline constexpr Index max_groups = 2;
using GroupSums = std::array<double, max_groups>;

/// Minimise ½βᵀKβ − targetᵀβ subject to lower ≤ β ≤ upper, keeping the sum of β in each group as it
/// starts. With β = y·α, this is the dual of every SVM.
///
/// There are one or more variables for each sample (SVR has two): variable v belongs to sample
/// v mod `samples.size()`.
struct Dual {
    Indices samples;              ///< Positions in the Gram.
    std::vector<double> diagonal; ///< Theirs.
    std::vector<double> target;
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> start = {};        ///< Feasible; empty for zeros.
    std::vector<std::uint8_t> groups = {}; ///< Zeros and then ones, for the ν forms; or empty.
    /// Without this, the sums are free and the offsets 0. Only `solve_on_features` reads it.
    bool keeps_sums = true;

    Index group(std::size_t v) const { return groups.empty() ? 0 : groups[v]; }
};

/// Of the start.
GroupSums sums_of(const Dual& dual);
/// Moves the start until its groups have these sums: free variables first, and those at 0 last.
void reach_sums(Dual& dual, GroupSums wanted);

struct Limits {
    double tolerance = 1e-3;
    std::optional<Index> max_iterations = {};
    /// Gets the part of the way to the tolerance that has been covered.
    std::function<void(double)> report = {};
    /// For a fit that serves only to be scored: a sample of the float scores is checked in double,
    /// and stands for the rest if its errors are under the tolerance.
    bool is_trial = false;
};

struct Solution {
    std::vector<double> beta;
    /// For each group, the b that makes Kβ + b equal the target on the free variables.
    std::array<double, max_groups> offsets = {};
    double objective = 0;
    double gap = 0; ///< At least the largest KKT violation.
    Index iterations = 0;
    StopReason stop_reason = StopReason::converged;
    bool used_float = false;
    bool used_cache = false;
    bool met_negative_curvature = false;
};

/// The matrices of rank × rank that `solve_on_features` holds at once.
inline constexpr double hessian_copies = 2;

/// What `Solver` does with a low-rank Gram. It counts Newton steps, and needs no diagonal.
Solution solve_on_features(const Features& features, const Dual& dual, const Limits& limits,
                           const Run& run);

class KernelRows;

/// Solves one dual after another, within the run's memory, and reuses that memory. While the
/// samples stay the same, so do the cached rows.
class Solver {
public:
    /// The least memory in which a dual of that many variables can be solved.
    static double least_bytes(const GramNode& gram, Index variables);
    /// No dual may have more than `most_samples` samples, each with `copies` variables.
    Solver(const GramNode& gram, Index most_samples, const Run& run, Index copies = 1);

    ~Solver();

    Solution solve(const Dual& dual, const Limits& limits);

private:
    const GramNode& gram_;
    Index largest_block_ = 0; ///< Its matrix takes an eighth of the budget at most.
    Run run_;
    Reservation for_variables_;
    Reservation for_cache_;
    Buffer cache_;
    std::unique_ptr<KernelRows> rows_;
};

} // namespace mercer::detail::qp
