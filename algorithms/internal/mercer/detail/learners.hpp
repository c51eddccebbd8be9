#pragma once

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/run/peers.hpp>
#include <mercer/error.hpp>

#include <chrono>

namespace mercer::detail {

/// A user's algorithm that gave no summary has neither converged nor failed to.
inline bool has_failed_to_converge(const Summary& summary) {
    return !summary.converged && summary.stop_reason != StopReason::unchecked;
}

Index size_of(const Targets& targets);
Targets subset_of(const Targets& targets, IndexSpan rows);
/// From the mean squared error. Constant targets give 1 if they are met, and else 0.
double r_squared(double error, double variance);
bool is_lower_better(Metric metric);
bool is_for_classes(Metric metric);
bool is_mean_over_samples(Metric metric);
/// Throws OptionError, with the choices.
Metric metric_named(std::string_view name);

/// Throws what a fit would for these targets and weights, before time is spent on a Gram.
void check_supervision(const Learner& learner, const Targets& targets,
                       std::span<const double> weights, const Peers& peers = *Peers::alone());
/// The rows that play a part in a fit: their weight is above 0, and their class's too. `weights`
/// may be empty, and `labels` null. Throws DataError for weights that no fit would take.
Indices rows_in_play(Index size, std::span<const double> weights, const Labels* labels = nullptr,
                     const std::map<Label, double>& class_weights = {});
std::map<Label, double> class_weights_of(const Learner& learner);
/// Nothing if it takes either kind.
std::optional<TargetKind> only_kind_of(const Learner& learner);
/// Whether it takes the kernel only as a start.
bool learns_kernel(const Learner& learner);
/// With its own options, and no grid.
Model fit_learner(const Learner& learner, const Gram& gram, const Targets& targets,
                  std::span<const double> weights, const Control& control);

/// A Control that several calls use in turn, within its one limit on time.
class Countdown {
public:
    explicit Countdown(Control control) : control_(std::move(control)) {}
    /// With the time that is left.
    Control control() const;

private:
    Control control_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// What may come between a kernel and the Gram that is fitted.
struct GramSteps {
    std::function<LearnedKernel(const Gram&, const Control&)> learn = {};
    std::function<Gram(const Gram&, const Control&)> transform = {};
};
struct PreparedGram {
    Gram gram;
    std::optional<LearnedKernel> learned;
};
/// The Gram of all of `x`, for a fit in which only `rows` play a part. They alone give it its
/// default γ and its scaling, and each step is given their Gram.
PreparedGram prepare_gram(const Kernel& kernel, const Samples& x, IndexSpan rows,
                          const GramSteps& steps, const Countdown& clock);

/// Without `varies_kernel`, only the algorithm's own option.
std::vector<Axis> default_grid(const Learner& learner, bool varies_kernel, const Kernel& kernel,
                               const Samples& x, const Targets& targets, const Control& control);

/// `learn_kernel`, for either kind of targets.
LearnedKernel learn_from(const Gram& gram, const Targets& targets,
                         const KernelLearningOptions& options, const Control& control);

/// `tune`, with the fits shared out among processes that all have the same arguments.
TuneResult tune_among(const Peers& peers, const Learner& learner, const Kernel& kernel,
                      const Samples& x, const Targets& targets, const TuneOptions& options,
                      const Control& control, const Spelling& spell = {});

/// An approximate Gram's `feature_map`, as a model, which can be saved. Its notes have the
/// `landmarks`.
Model feature_map_model(const Gram& gram);

} // namespace mercer::detail
