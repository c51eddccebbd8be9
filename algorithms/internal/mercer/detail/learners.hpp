#pragma once

#include <mercer/algorithms/tuning.hpp>
#include <mercer/detail/run/peers.hpp>
#include <mercer/error.hpp>

namespace mercer::detail {

Index size_of(const Targets& targets);
Targets subset_of(const Targets& targets, IndexSpan rows);
/// From the mean squared error. Constant targets give 1 if they are met, and else 0.
double r_squared(double error, double variance);
bool is_lower_better(Metric metric);
bool is_for_classes(Metric metric);
bool is_mean_over_samples(Metric metric);
/// Throws OptionError, with the choices.
Metric metric_named(std::string_view name);

Supervised to_supervised(const Learner& learner);
bool is_classifier(const Supervised& learner);
/// Whether a grid that calls an axis `name` varies one of the learner's options.
bool has_option(const Supervised& learner, std::string_view name);
void set_option(Supervised& learner, std::string_view name, double value);
/// Throws what a fit would for these targets and weights, before time is spent on a Gram.
void check_supervision(const Supervised& learner, const Targets& targets,
                       std::span<const double> weights, const Peers& peers = *Peers::alone());
/// The rows that play a part in a fit: their weight is above 0, and their class's too. `weights`
/// may be empty, and `labels` null. Throws DataError for weights that no fit would take.
Indices rows_in_play(Index size, std::span<const double> weights, const Labels* labels = nullptr,
                     const std::map<Label, double>& class_weights = {});
std::map<Label, double> class_weights_of(const Supervised& learner);
/// The Gram of all of `x`, for a fit in which only `rows` play a part. They alone give it its
/// default γ, its scaling, and whatever `transform` takes from the data, if that is given.
Gram gram_in_play(const Kernel& kernel, const Samples& x, IndexSpan rows, const Control& control,
                  const std::function<Gram(const Gram&)>& transform = {});

/// Starts from `former` if the algorithm can.
Model fit_learner(Supervised learner, const Gram& gram, const Targets& targets,
                  std::span<const double> weights, const std::optional<Model>& former,
                  const Control& control);
/// Fits learners that differ only in the options that a grid varies, each starting from the last,
/// for models that serve only to be scored. `use` gets each one's position and model, and `refuse`
/// the position and error of one that cannot be fitted or used.
void fit_trials(std::span<const Supervised> learners, const Gram& gram, const Targets& targets,
                std::span<const double> weights, const Control& control,
                const std::function<void(Index, const Model&)>& use,
                const std::function<void(Index, const DataError&)>& refuse);

/// Without `varies_kernel`, only the algorithm's own option.
std::vector<Axis> default_grid(const Supervised& learner, bool varies_kernel, const Kernel& kernel,
                               const Samples& x, const Targets& targets, const Control& control);

/// `learn_kernel`, for either kind of targets.
LearnedKernel learn_from(const Gram& gram, const Targets& targets,
                         const KernelLearningOptions& options, const Control& control);

/// `tune`, with the fits shared out among processes that all have the same arguments.
TuneResult tune_among(const Peers& peers, const Supervised& learner, const Kernel& kernel,
                      const Samples& x, const Targets& targets, const TuneOptions& options,
                      const Control& control);

/// An approximate Gram's `feature_map`, as a model, which can be saved. Its notes have the
/// `landmarks`.
Model feature_map_model(const Gram& gram);

} // namespace mercer::detail
