#pragma once

// What the command and the Python module know of kernels, algorithms and models, beyond the public
// headers. They reach into no Kernel, Gram or Model themselves.

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/given_noise.hpp>
#include <mercer/detail/kernel_sizes.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/learners.hpp>
#include <mercer/detail/quantity_scores.hpp>
#include <mercer/detail/svm_state.hpp>

namespace mercer::detail {

/// What `standardize` or `minmax` has measured to divide each feature by; empty for other kernels.
std::vector<double> scales_of(const Kernel& kernel);
/// A rough cost of one entry.
double cycles_per_entry(const Gram& gram, const Run& run);

/// The model's functions on each view of the samples. Most models have one.
std::span<const Expansion> views_of(const Model& model);
/// For a model that gives labels: each sample's position in `classes()`.
Indices predict_positions(const Model& model, const Samples& x, const Control& control);

/// `Expansion::gradient`, through any transform of the target.
arma::mat prediction_gradient(const Model& model, const Samples& x, const Control& control);

/// What front ends save with a model, such as a table's columns.
const NamedArrays& notes_of(const Model& model);
Model with_notes(const Model& model, NamedArrays notes);
/// The model with a record of how its kernel was learned: the relevances, the warnings, and a stop.
Model with_learning(const Model& model, const LearnedKernel& learned);
/// Each feature's, if the model's kernel was learned and has lengths.
std::vector<double> relevance_of(const Model& model);

/// Each input column's relevance, the greatest first. A category's is that of all its indicators
/// together. Empty unless the model's kernel was learned, and has lengths.
std::vector<std::pair<std::string, double>> column_relevance(const Model& model);
/// Those that the model has, by their members' names; empty unless it scored itself.
NamedScores held_out_scores(const Model& model);

/// Null unless the model is a support vector machine.
const SvmState* find_svm_state(const Model& model);
/// Throws DataError unless the state fits the model's other parts.
Model with_svm_state(const Model& model, SvmState state);

} // namespace mercer::detail
