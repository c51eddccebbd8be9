#pragma once

#include "solvers/qp/kernel_rows.hpp"
#include "solvers/qp/variables.hpp"

#include <mercer/detail/simd/smo.hpp>

namespace mercer::detail::qp {

/// The inner solver: second-order SMO on a working set whose Gram matrix is in the processor's
/// cache. Each group has its own padded range of slots.
class Block {
public:
    Block(const Variables& variables, const Extremes& extremes, IndexSpan working_set,
          const KernelRows& rows);

    /// Works until the gap is under `tolerance` or `reduction` times what it was, or for
    /// `most_iterations`.
    Step solve(double tolerance, double reduction, Index most_iterations);

    /// For a block of all the variables, in order: Σₖ amounts[k] · row variables[k], by variable.
    std::vector<double> combine(IndexSpan variables, std::span<const double> amounts);

    Index iterations() const { return iterations_; }
    bool met_negative_curvature() const { return met_negative_curvature_; }

private:
    struct Range {
        Index first;
        simd::SmoRange arrays;
        simd::SmoExtremes extremes = {};

        double gap() const { return extremes.highest - extremes.lowest; }
    };

    Values array(Index which) const { return memory_.values().slice(which * stride_, stride_); }
    Values scores() const { return array(0); }
    Values diagonal() const { return array(3); }
    Values matrix() const { return memory_.values().slice(4 * stride_, size_ * stride_); }
    Values row(Index slot) const { return array(4 + slot); }

    /// Makes a row ready to read.
    void fetch(Index slot);
    void set_beta(Index slot, double value);
    /// Moves the scores for a step, and returns the range with the widest gap.
    const Range& update(Index risen, Index fallen, double amount);
    /// Nothing if rounding leaves no step to take.
    const Range* take_step(const Range& range);
    void solve_free_variables();

    Indices variables_; ///< By slot; -1 in the padding.
    Index size_;
    Index stride_;
    Scratch memory_;
    std::vector<double> beta_;
    std::vector<double> lower_;
    std::vector<double> upper_;
    std::vector<Range> ranges_;
    std::vector<KernelRows::Excerpt> excerpts_; ///< The rows that are not fetched yet.
    double epsilon_;
    Index iterations_ = 0;
    bool met_negative_curvature_ = false;
};

} // namespace mercer::detail::qp
