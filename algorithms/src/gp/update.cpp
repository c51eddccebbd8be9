// More observations, at the same hyperparameters.

#include "gp/neighbours/exact_means.hpp"
#include "gp/state.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer {
namespace detail::gp {
namespace {

void require_updatable(const ModelData& model) {
    const auto& state = model.as<State>();
    if (likelihood_of(model) != Likelihood::gaussian) {
        fail("the model is of classes or counts, but only one with Gaussian noise can be updated");
    }
    if (state.shares.empty()) {
        fail("the model is of low rank, so it keeps no training samples to add to");
    }
    if (state.targets.empty()) {
        fail("the model is from an older file, which lacks the training targets that an update "
             "needs: fit it again");
    }
}

/// The model's observations, and then the new ones.
Data all_data(const ModelData& model, const Samples& x, const arma::mat& targets,
              const Weights& weights, const Run& run) {
    const auto& state = model.as<State>();
    const BoundKernel& basis = model.functions().basis();
    const Indices kept = weights.positive_rows();
    const Samples all = Samples::stack({basis.samples(), conform(x, basis.samples()).subset(kept)});
    Data data(make_kernel_gram({basis.kernel(), all, run}),
              arma::join_cols(
                  arma::reshape(arma::vec(state.targets), basis.samples().size(), model.outputs()),
                  targets.rows(to_uvec(kept))),
              Weights({}, all.size()), state.has_intercept);
    data.shares = arma::join_cols(arma::vec(state.shares), 1 / arma::vec(gather(weights, kept)));
    data.neighbours = state.neighbours.value_or(0);
    if (!state.target_scales.empty()) {
        data.rescale(state.target_scales);
    }
    return data;
}

} // namespace
} // namespace detail::gp

GpModel GpModel::updated(const Samples& x, const arma::mat& targets,
                         std::span<const double> weights, const Control& control) const {
    using namespace detail;
    using namespace detail::gp;
    const ModelData& former = impl(*this);
    const auto& state = former.as<State>();
    require_updatable(former);
    if (x.size() == 0 && targets.is_empty()) {
        return *this;
    }
    const arma::mat y = checked_targets(targets, x.size());
    if (columns_of(y) != former.outputs()) {
        fail("there are {} targets, but the model has {}", y.n_cols, former.outputs());
    }
    const Run run(control);
    const Data data = all_data(former, x, y, Weights(weights, x.size()), run);
    const Hyperparameters hyperparameters{kernel(), state.noise};
    Evaluation fit{.jitter = state.jitter};
    auto cache = std::make_shared<PosteriorCache>();
    if (state.neighbours) {
        fit = make_inference(data, run)->evaluate(hyperparameters, nullptr);
        if (state.variance_power) {
            fit = with_exact_means(data, hyperparameters, fit, run).value_or(fit);
        }
    } else {
        const ExtendedSolution found =
            extend_posterior(observations_of(former), make_kernel_gram({kernel(), data.all, run}),
                             state.noise * data.shares + state.jitter, data.y, *cache, control);
        take_solution(data, found.solved, fit);
        fit.value -= static_cast<double>(y.n_cols) * found.log_determinant.value / 2;
        fit.standard_error =
            static_cast<double>(y.n_cols) * found.log_determinant.standard_error / 2;
    }
    ModelData model = model_of(data, hyperparameters, fit, {}, run);
    const double objective = model.summary.objective;
    model.summary = former.summary;
    model.summary.objective = objective;
    model.notes = former.notes;
    model.as<State>().relevance = state.relevance;
    model.as<State>().caches = {std::move(cache)};
    return GpModel(make_model(std::move(model)));
}

} // namespace mercer
