#pragma once

#include "solvers/qp/kernel_rows.hpp"
#include "solvers/qp/working_set.hpp"

namespace mercer::detail::qp {

/// What all the levels of one solve share.
struct SolverState {
    const Run& run;
    const Limits& limits;
    double entry_error;  ///< Of a kernel value in float.
    double tolerance;    ///< The gap to reach; it rises if the solver stalls.
    double target_scale; ///< The largest target.
    Index max_iterations;
    Index largest_block;
    Index least_block; ///< That repays asking for its rows.
    Index iterations = 0;
    double decrease = 0; ///< Of the objective, so far.
    double first_gap = 0;
    bool met_negative_curvature = false;

    bool is_spent() const { return iterations >= max_iterations; }
};

/// The outer solver, on all the samples or on those left after shrinking.
///
/// A round solves a working set, then updates every score from the rows of the variables that
/// moved. Once few samples can still move, they are solved as a level of their own, whose whole
/// change is then applied here like that of one round.
class Level {
public:
    Level(Variables variables, KernelRows& rows, SolverState& state);

    /// Returns when the gap is under the tolerance or the iterations are spent. If the run stops, β
    /// is left feasible, the free variables' scores are current, and Stopped is thrown.
    void solve();
    void apply(const Step& step);
    void use_double();

    Variables& variables() { return variables_; }
    Precision precision() const { return rows_.precision(); }
    /// A bound on what float rows have added to the error of any score, so far.
    double drift() const { return drift_; }
    /// The root of the sum of the squares of all the changes made with float rows.
    double path_length() const { return path_length_; }
    /// The error that even double precision leaves in a score.
    double rounding_floor() const;

private:
    /// Each returns whether anything moved.
    bool round(const Extremes& extremes);
    bool descend(const Indices& positions, double gap);
    /// The part of its gap at which the solve of a working set ends.
    double reduction() const;
    /// Whether float's error in the scores, after `change`, would be comparable with `gap`.
    bool is_too_noisy(const Change& change, double gap) const;
    void apply(const Step& step, const Change& change);
    /// The same, once `product_` holds the change in Kβ.
    void commit(const Step& step, const Change& change);
    void report(double gap);

    Variables variables_;
    KernelRows& rows_;
    SolverState* state_;
    Violations violations_;
    Indices working_set_;
    std::vector<double> product_;
    double drift_ = 0;
    double path_length_ = 0;
};

} // namespace mercer::detail::qp
