#pragma once

#include "algorithms.hpp"
#include <mercer/detail/solvers/qp_context.hpp>

#include <mercer/algorithms/svc.hpp>
#include <mercer/detail/svm_state.hpp>

namespace mercer::detail::svm {

/// One solved dual, by sample: a function on a Gram's samples.
struct Machine {
    Machine() = default;
    Machine(const qp::Dual& dual, qp::Solution solved);

    Indices support;
    std::vector<double> beta;
    std::vector<bool> is_free; ///< Whether each is strictly inside its bounds.
    double offset = 0;
    qp::Solution solution; ///< Without its β.
};

/// Sets `dual.start` so that each group sums to `total`, or to its negative if it lies below 0.
void start_with_sums(qp::Dual& dual, double total);

/// The Gram for a machine whose coefficients reach `c`. Its scores may be off by a few hundredths
/// of the margin before it gives up its support vectors for exact features.
inline Gram suited_to_cost(const Gram& gram, double c, const Control& control) {
    return with_all_digits(gram, {true, 3e-2 / c, 1e3 / std::sqrt(std::min(c, 1.0))}, control);
}

/// The parts of a fit that all the support vector machines share.
class FitContext : public qp::Context {
public:
    /// There will be that many `machines`, the largest of which has that many `variables`.
    /// `gram` should have come through `suited_to_cost`, if the machines have an intercept.
    FitContext(const Gram& gram, double tolerance, std::optional<Index> max_iterations,
               Index machines, Index variables, const Control& control)
        : Context(gram, tolerance, max_iterations, machines, variables,
                  "this support vector machine", control) {}

    /// The values of `machine` at some rows.
    std::vector<double> values(const Machine& machine, IndexSpan rows) const;

    /// Adds the functions and the summary to `model`. Support vectors are listed group by group.
    Model finish(ModelData model, const std::vector<Machine>& machines,
                 const std::vector<Indices>& groups) const;

private:
    Summary summary_of(const std::vector<Machine>& machines, Index support) const;
};

/// A former model's solutions, as starting points.
class WarmStart {
public:
    /// Throws DataError unless `model` is absent or is like the one to be fitted, `wanted`.
    WarmStart(const std::optional<Model>& model, const ModelData& wanted, Index samples);
    /// Moves the start of the dual of function `output` to a feasible point near the former one.
    void apply(qp::Dual& dual, Index output) const;

private:
    const ModelData* former_ = nullptr;
    double ratio_ = 1;
};

/// Replaces `dual.start` by a feasible point near β, which is given for some of the Gram's rows.
void start_near(qp::Dual& dual, IndexSpan rows, std::span<const double> beta, double scale);

/// The `scale` for a start at `ratio` times the former C, where `free` of the `support` were free.
double path_scale(double ratio, Index free, Index support);

/// C-SVC at each of `costs`, as `qp::Limits::is_trial` describes, sharing kernel values.
std::vector<Model> fit_trials(const Svc& options, std::span<const double> costs, const Gram& gram,
                              const Labels& labels, std::span<const double> weights,
                              const Control& control);

/// The part of `Algorithm::check` that all share.
void check_machines(const ModelData& model, Index count);

} // namespace mercer::detail::svm
