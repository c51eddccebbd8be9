#include "gp/search.hpp"
#include "gp/state.hpp"

#include <mercer/detail/given_noise.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {

struct GivenNoiseProcess::Step {
    gp::Data data;
    gp::Hyperparameters hyperparameters;
    gp::Evaluation found;
};

GivenNoiseProcess::GivenNoiseProcess(Samples x, arma::mat targets, Likelihood likelihood)
    : x_(std::move(x)), targets_(std::move(targets)), likelihood_(likelihood) {}

GivenNoiseProcess::Step GivenNoiseProcess::take_step(const Kernel& kernel, const arma::vec& noises,
                                                     const std::vector<bool>* wanted,
                                                     const Control& control) {
    require_one_per_sample("noises", rows_of(noises), x_.size());
    std::ranges::for_each(noises,
                          [](double noise) { require_non_negative("a sample's noise", noise); });
    const Gram gram(kernel, x_, control);
    gp::Data data(gram, checked_targets(targets_, x_.size()), Weights({}, x_.size()), false,
                  likelihood_);
    (likelihood_ == Likelihood::gaussian ? data.shares : data.nuggets) = noises;
    data.first_modes = modes_;
    const gp::Hyperparameters hyperparameters{gram.kernel(), 1};
    gp::Evaluation found = make_inference(data, start_learning(data, gram.kernel(), control))
                               ->evaluate(hyperparameters, wanted);
    modes_ = found.modes;
    return {std::move(data), hyperparameters, std::move(found)};
}

LikelihoodSlopes GivenNoiseProcess::evaluate(const Kernel& kernel, const arma::vec& noises,
                                             const std::optional<std::vector<bool>>& wanted,
                                             const Control& control) {
    gp::Evaluation found = take_step(kernel, noises, wanted ? &*wanted : nullptr, control).found;
    return {found.value, wanted ? arma::vec(found.gradient.head(wanted->size())) : arma::vec(),
            std::move(found.noise_gradient)};
}

GpModel GivenNoiseProcess::fit(const Kernel& kernel, const arma::vec& noises,
                               const Control& control) {
    const Step step = take_step(kernel, noises, nullptr, control);
    ModelData model = gp::model_of(step.data, step.hyperparameters, step.found, {}, Run(control));
    if (likelihood_ == Likelihood::bernoulli) {
        model.classes = {0, 1};
    }
    return GpModel(make_model(std::move(model)));
}

} // namespace mercer::detail
