#include "algorithms.hpp"
#include "gp/state.hpp"

namespace mercer {
namespace detail::gp {
namespace {

const State& state_of(const Model& model) { return impl(model).as<State>(); }

Observations observations_of(const Model& model) {
    const State& state = state_of(model);
    Observations seen{impl(model).functions(), state.noise * arma::vec(state.shares) + state.jitter,
                      state.has_intercept, *state.cache, state.training};
    if (state.shares.empty()) {
        seen.low_rank = [&state, rank = static_cast<arma::uword>(model.expansion().basis().size())](
                            const Run& run) {
            const Reservation room = run.reserve(16 * std::pow(rank + 1, 2), "a variance");
            return landmark_posterior({state.lower.data(), rank, rank},
                                      {state.precision.data(), rank + 1, rank + 1},
                                      state.has_intercept, run);
        };
    }
    return seen;
}

} // namespace
} // namespace detail::gp

double GpModel::noise() const { return detail::gp::state_of(*this).noise; }
double GpModel::jitter() const { return detail::gp::state_of(*this).jitter; }
bool GpModel::has_intercept() const { return detail::gp::state_of(*this).has_intercept; }
double GpModel::log_marginal_likelihood() const { return -summary().objective; }
double GpModel::likelihood_error() const { return detail::gp::state_of(*this).likelihood_error; }
const std::vector<double>& GpModel::relevance() const {
    return detail::gp::state_of(*this).relevance;
}

std::vector<double> GpModel::target_scales() const {
    std::vector<double> scales = detail::gp::state_of(*this).target_scales;
    scales.resize(expansion().outputs(), 1);
    return scales;
}

Uncertainty GpModel::uncertainty(const Samples& x, const Control& control) const {
    return detail::scaled_uncertainty(variance(x, control), noise() + jitter(),
                                      arma::square(arma::rowvec(target_scales())));
}

arma::vec GpModel::variance(const Samples& x, const Control& control) const {
    return posterior_variances(detail::gp::observations_of(*this), x, control);
}

arma::mat GpModel::variance_gradient(const Samples& x, const Control& control) const {
    return posterior_variance_gradients(detail::gp::observations_of(*this), x, control);
}

arma::mat GpModel::covariance(const Samples& x, const Control& control) const {
    return posterior_covariance(detail::gp::observations_of(*this), x, control);
}

arma::mat GpModel::draw(const Samples& x, Index count, const Control& control) const {
    using namespace detail;
    require_positive("the number of draws", count);
    const Run run(control);
    arma::mat result = arma::repelem(predict(x, control), 1, count);
    if (x.size() == 0) {
        return result;
    }
    if (!fits_squares(x.size(), eigendecomposition_copies + 1, run)) {
        run.reserve(8 * (eigendecomposition_copies + 1) * std::pow(x.size(), 2),
                    fmt::format("drawing at {} samples", x.size()));
    }
    // The covariance of nearby samples is singular, which Cholesky's factor does not allow.
    const Eigenpairs axes = eigendecompose(covariance(x, control), run);
    Generator random(run.seed());
    arma::mat normal(arma::size(result), arma::fill::none);
    normal.imbue([&] { return random.normal(); });
    normal.each_col() %= arma::sqrt(arma::clamp(axes.values, 0, arma::datum::inf));
    normal.each_row() %= arma::repelem(arma::rowvec(target_scales()), 1, count);
    add_product(result, 1, axes.vectors, normal, run);
    return result;
}

arma::mat GpModel::leave_one_out_residuals(const Control& control) const {
    const detail::Observations seen = detail::gp::observations_of(*this);
    if (seen.has_intercept && seen.noises.n_elem == 1) {
        detail::fail("there is one sample, but leaving one out needs at least two");
    }
    return arma::mat(expansion().coefficients()).each_col() / observation_precisions(seen, control);
}

GpModel GpModel::with_training(const Gram& training) const {
    if (detail::identity_of(training.kernel()) != detail::identity_of(kernel())) {
        detail::fail("the Gram's kernel is {:.100}, but must be the model's, {:.100}",
                     training.kernel().text(), kernel().text());
    }
    detail::ModelData data = detail::impl(*this);
    auto& state = data.as<detail::gp::State>();
    state.training = training;
    state.cache = std::make_shared<detail::PosteriorCache>();
    return GpModel(make_model(std::move(data)));
}

} // namespace mercer
