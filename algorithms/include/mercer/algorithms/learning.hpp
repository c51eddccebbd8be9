#pragma once

#include <mercer/algorithms/labels.hpp>
#include <mercer/gram.hpp>
#include <mercer/summary.hpp>

#include <map>
#include <utility>

namespace mercer {

/// Each means what it does for GaussianProcess.
struct KernelLearningOptions {
    detail::ByName by_name = {};
    std::optional<double> noise = {};    ///< Where the noise variance starts.
    std::vector<std::string> fixed = {}; ///< The paths of what keeps its value.
    /// The least and the most, by path.
    std::map<std::string, std::pair<double, double>> bounds = {};
    /// The most samples to learn from. Classes keep their proportions.
    Index learn_on = 2000;
    Index restarts = 1;      ///< How many starts to try. The best is kept.
    double tolerance = 1e-5; ///< The least gain for each observation that keeps it going.
    std::optional<Index> max_iterations = {}; ///< For each start.
    /// Empty, or one number, 0 or more, per sample.
    std::vector<double> weights = {};
    bool priors = true; ///< Whether few samples get priors on the lengths and the noise.
};

/// What `learn_kernel` found.
struct LearnedKernel {
    /// Scaled so that the default C and λ suit it: the samples have a variance of 1 in its feature
    /// space, or up to 1,000 if the noise would otherwise be under 0.1.
    Kernel kernel;
    /// On the same scale, so it is the λ that suits ridge regression.
    double noise = 0;
    /// Of the samples that were learned from, before the kernel was scaled.
    double log_marginal_likelihood = 0;
    /// For each feature: its standard deviation over the length at which the kernel varies along
    /// it. Near 0, the feature plays no part. Empty unless features had lengths of their own to
    /// learn.
    std::vector<double> relevance = {};
    Summary summary = {}; ///< How the learning went.
};

/// The kernel, for any algorithm, whose parameters give the targets their greatest likelihood under
/// a Gaussian process. The Gram's kernel is the start. If the Control stops it, the result is the
/// best so far. `targets` has one row per sample.
LearnedKernel learn_kernel(const Gram& gram, const arma::Mat<double>& targets,
                           const KernelLearningOptions& options = {}, const Control& control = {});
/// The same for classes, with a target of 0 and 1 for each.
LearnedKernel learn_kernel(const Gram& gram, const Labels& labels,
                           const KernelLearningOptions& options = {}, const Control& control = {});

} // namespace mercer
