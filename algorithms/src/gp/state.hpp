#pragma once

#include "gp/inference/inference.hpp"
#include "posterior/posterior.hpp"

#include <mercer/detail/model_data.hpp>

namespace mercer::detail::gp {

class LocalPosterior;

struct State {
    double noise = 0; ///< 1 for classes and counts, whose `shares` are the noises of Laplace's.
    double jitter = 0;
    bool has_intercept = false;
    double likelihood_error = 0;
    std::vector<double> relevance = {};
    /// Of the noise, for each sample of the basis; empty at low rank. For classes and counts, this
    /// and `precision` have each function's in turn.
    std::vector<double> shares = {};
    std::vector<double> lower = {}; ///< With `precision`, the arguments of `landmark_posterior`.
    std::vector<double> precision = {};
    std::vector<double> target_scales = {}; ///< Empty if all are 1.
    /// Each target's in turn, if the noise is Gaussian and the basis is the training samples.
    std::vector<double> targets = {};
    bool has_counts = false;
    std::optional<double> variance_factor = {}; ///< For classes: `likeliest_variance_factor`.

    std::optional<Index> neighbours = {}; ///< M, of Vecchia's approximation.
    std::optional<double> intercept_variance = {};
    std::optional<double> variance_power = {}; ///< Given if the means are exact all the same.

    std::optional<Gram> training = {};
    // `complete_model` makes these if they are not there.
    std::vector<std::shared_ptr<PosteriorCache>> caches = {}; ///< For each posterior covariance.
    std::shared_ptr<const LocalPosterior> local = {};

    static void fields(auto& self, auto& field) {
        field("noise", self.noise);
        field("jitter", self.jitter);
        field("intercept", self.has_intercept);
        field("likelihood_error", self.likelihood_error);
        field("relevance", self.relevance);
        field.unless_empty("noise_shares", self.shares);
        field.unless_empty("landmark_factor", self.lower);
        field.unless_empty("weight_precision", self.precision);
        field.unless_empty("target_scales", self.target_scales);
        field.unless_empty("training_targets", self.targets);
        field.marker("counts", self.has_counts);
        field("variance_factor", self.variance_factor);
        field("neighbours", self.neighbours);
        field("intercept_variance", self.intercept_variance);
        field("variance_power", self.variance_power);
    }
};

Likelihood likelihood_of(const ModelData& model);
/// The calls of the algorithm's row.
void check_model(const ModelData& model);
void complete_model(ModelData& model);
arma::mat predict_means(const ModelData& model, const Samples& x, const Control& control);
arma::mat mean_gradients(const ModelData& model, const Samples& x, const Control& control);
arma::mat class_probabilities(const ModelData& model, const Samples& x, const Control& control);

/// For classes or counts, with a column for each function.
arma::mat latent_variances(const ModelData& model, const Samples& x, const Control& control);
/// For one of the model's posterior covariances. Gaussian targets all share the first.
Observations observations_of(const ModelData& model, Index function = 0);

/// The model of a fit, with no relevance and no classes.
ModelData model_of(const Data& data, const Hyperparameters& hyperparameters, const Evaluation& fit,
                   Summary summary, const Run& run);

} // namespace mercer::detail::gp
