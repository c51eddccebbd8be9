#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/algorithms/uncertainty.hpp>
#include <mercer/gram.hpp>

#include <map>
#include <utility>

namespace mercer {

/// The law of an observation, given the latent function f + b.
enum class Likelihood {
    gaussian,  ///< That plus normal noise.
    bernoulli, ///< A yes or a no, with that as the log-odds.
    poisson,   ///< A count, with that as the logarithm of its mean.
};

/// `kernel` is the learned one, and `predict` gives the mean, with one column per target, or else
/// the likeliest class. `expansion` is the latent function's mean. The first call that needs a
/// variance factors a matrix of the training size, which the model then keeps.
class GpModel final : public Model {
public:
    /// Throws DataError if `model` is of another algorithm.
    explicit GpModel(const Model& model) : Model(model, {"gp", "gp-classifier"}) {}

    /// What it was fitted with. A model of `bernoulli` has `classes` and `probabilities`.
    Likelihood likelihood() const;
    /// Likewise.
    std::optional<Index> neighbours() const;
    /// σ², the variance of an observation of weight 1. Like the kernel, it is the first target's.
    /// It is 0 for classes and counts.
    double noise() const;
    /// What had to be added to the matrix's diagonal to factor it; mostly 0.
    double jitter() const;
    /// Whether b was fitted, or is 0.
    bool has_intercept() const;
    /// b, one per target.
    const std::vector<double>& intercepts() const { return expansion().offsets(); }
    /// Of all the targets together. At low rank, it is Titsias's lower bound.
    double log_marginal_likelihood() const;
    /// Its standard error, if it was estimated by iteration; otherwise 0.
    double likelihood_error() const;
    /// As `LearnedKernel::relevance`.
    const std::vector<double>& relevance() const;

    /// Each target's deviations over the first target's.
    std::vector<double> target_scales() const;

    /// The error bars of every target at each sample. For classes, both kinds are of the log-odds.
    Uncertainty uncertainty(const Samples& x, const Control& control = {}) const;
    /// Of the first target's f(x) + b at each sample. Add `noise()` for a new observation's.
    arma::Col<double> variance(const Samples& x, const Control& control = {}) const;
    /// The gradient of `variance` in x, as `Expansion::gradient` is that of the mean.
    arma::Mat<double> variance_gradient(const Samples& x, const Control& control = {}) const;
    /// Of the first target's f(x) + b, between the samples.
    arma::Mat<double> covariance(const Samples& x, const Control& control = {}) const;
    /// Functions f + b drawn by the Control's seed: a row per sample, and `count` columns for each
    /// target in turn.
    arma::Mat<double> draw(const Samples& x, Index count, const Control& control = {}) const;
    /// For each training sample of positive weight, and each target: its value less the mean that
    /// the other samples give, at the learned parameters. Throws DataError at low rank.
    arma::Mat<double> leave_one_out_residuals(const Control& control = {}) const;

    /// The model with more observations, and the same kernel and noise. Each takes n² operations,
    /// once the matrix has been factored. Throws DataError at low rank, for classes and counts, and
    /// for a model from a file of version 0.1, which lacks its targets.
    GpModel updated(const Samples& x, const arma::Mat<double>& targets,
                    const Control& control = {}) const {
        return updated(x, targets, {}, control);
    }
    /// `weights` is empty or has one number, 0 or more, per sample.
    GpModel updated(const Samples& x, const arma::Mat<double>& targets,
                    std::span<const double> weights, const Control& control = {}) const;

    /// A model keeps no precomputed matrix, so its variances and residuals need this copy, which
    /// has the Gram of `kernel()` on the training samples of positive weight.
    GpModel with_training(const Gram& training) const;
};

/// Regression by y = b + f(x) + ε, where f has the kernel as its covariance and εᵢ the variance
/// σ²/wᵢ. The kernel's positive continuous parameters and σ² are those of greatest marginal
/// likelihood. Each term of a sum that has no multiple in front gets one, and a linear or
/// polynomial term is measured from the samples' mean. Each target has a scale of its own.
///
/// The summary's objective is the negative log likelihood, and its iterations count how often that
/// was computed. A stopped fit has the best parameters so far, and rests on the samples that were
/// being learned from.
struct GaussianProcess {
    detail::ByName by_name = {};
    /// Where σ² starts; by default, at a tenth of the targets' variance.
    std::optional<double> noise = {};
    /// What keeps its value: paths of the kernel's parameters, `length_scales.scales` for all the
    /// scales, `noise`, or `all`. With `all` the kernel gets no multiple, and only a noise that is
    /// not given is learned.
    std::vector<std::string> fixed = {};
    /// The least and the most, by the same names. Other bounds come from the data's own scale.
    std::map<std::string, std::pair<double, double>> bounds = {};
    /// Whether b is estimated, by generalised least squares, or 0.
    bool intercept = true;
    /// Learn from this many samples, drawn by the Control's seed, and then solve on all.
    std::optional<Index> learn_on = {};
    /// How many starts to try. Those after the first are random.
    Index restarts = 1;
    /// Learning ends when a few steps gain less log likelihood than this for each observation.
    double tolerance = 1e-6;
    std::optional<Index> max_iterations = {}; ///< By default 500, for each start and subset.
    /// Whether priors on the lengths and the noise keep the error bars honest, where there are
    /// under 10 samples for each parameter.
    bool priors = true;
    /// Given for Vecchia's approximation, whose time is linear in the samples: each is conditioned
    /// on this many near ones, and a prediction on twice as many. The kernel must be stationary.
    std::optional<Index> neighbours = {};
    /// Any other than `gaussian` is fitted by Laplace's approximation, and takes no noise. With
    /// `bernoulli`, the targets are classes; more than two are each set against the rest.
    Likelihood likelihood = Likelihood::gaussian;

    /// The Gram's kernel is the start, and `targets` has one row per sample. A Gram from `nystroem`
    /// gives a sparse process on its landmarks, and on more if the start needed fewer than were
    /// asked for. Throws DataError if the Gram is indefinite, centred, repaired or of Fourier
    /// features.
    GpModel fit(const Gram& gram, const arma::Mat<double>& targets,
                const Control& control = {}) const {
        return fit(gram, targets, {}, control);
    }
    /// `weights` is empty or has one number, 0 or more, per sample.
    GpModel fit(const Gram& gram, const arma::Mat<double>& targets, std::span<const double> weights,
                const Control& control = {}) const;

    /// Labels imply `bernoulli`. These are templates so that a braced list stays one of quantities.
    template <std::same_as<Labels> Classes>
    GpModel fit(const Gram& gram, const Classes& labels, const Control& control = {}) const {
        return fit_classes(gram, labels, {}, control);
    }
    /// The same with weights.
    template <std::same_as<Labels> Classes>
    GpModel fit(const Gram& gram, const Classes& labels, std::span<const double> weights,
                const Control& control = {}) const {
        return fit_classes(gram, labels, weights, control);
    }

private:
    GpModel fit_classes(const Gram& gram, const Labels& labels, std::span<const double> weights,
                        const Control& control) const;
};

namespace detail {
const Algorithm& row_of(const GaussianProcess& options);
}

} // namespace mercer
