#include "algorithms.hpp"
#include "gp/neighbours/local_posterior.hpp"
#include "gp/predictive.hpp"
#include "gp/state.hpp"

namespace mercer {
namespace detail::gp {
namespace {

const State& state_of(const Model& model) { return impl(model).as<State>(); }

/// A model keeps the factors of several functions only up to this many numbers in all.
constexpr double most_kept_entries = 1e8;

/// `ask` for the posterior of each function in turn, side by side.
arma::mat of_each_function(const ModelData& model,
                           const std::function<arma::mat(const Observations&)>& ask) {
    const auto size = static_cast<double>(model.functions().basis().samples().size());
    arma::mat result;
    for (Index function = 0; function < model.outputs(); ++function) {
        const Observations seen = observations_of(model, function);
        const arma::mat own = ask(seen);
        result.resize(own.n_rows, own.n_cols * model.outputs());
        result.cols(function * own.n_cols, (function + 1) * own.n_cols - 1) = own;
        if (static_cast<double>(function) * size * size > most_kept_entries) {
            const std::lock_guard lock(seen.cache.guard);
            seen.cache.posterior.reset();
        }
    }
    return result;
}

} // namespace

arma::mat latent_variances(const ModelData& model, const Samples& x, const Control& control) {
    return of_each_function(model, [&](const Observations& seen) -> arma::mat {
        return posterior_variances(seen, x, control);
    });
}

arma::mat predict_means(const ModelData& model, const Samples& x, const Control& control) {
    const arma::mat values = model.expansions[0](x, control);
    return model.as<State>().has_counts ? mean_counts(values, latent_variances(model, x, control))
                                        : values;
}

arma::mat mean_gradients(const ModelData& model, const Samples& x, const Control& control) {
    arma::mat slopes = model.expansions[0].gradient(x, control);
    if (model.as<State>().has_counts) {
        slopes += of_each_function(model, [&](const Observations& seen) -> arma::mat {
            arma::mat own = posterior_variance_gradients(seen, x, control) / 2;
            own.rows(arma::find(posterior_variances(seen, x, control) > most_log_rate_variance))
                .zeros();
            return own;
        });
        slopes %= arma::repelem(predict_means(model, x, control), 1,
                                columns_of(slopes) / model.outputs());
    }
    return slopes;
}

arma::mat class_probabilities(const ModelData& model, const Samples& x, const Control& control) {
    const double factor = model.as<State>().variance_factor.value_or(1);
    return mean_probabilities(model.expansions[0](x, control),
                              factor * latent_variances(model, x, control), Run(control));
}

} // namespace detail::gp

Likelihood GpModel::likelihood() const { return detail::gp::likelihood_of(detail::impl(*this)); }
std::optional<Index> GpModel::neighbours() const { return detail::gp::state_of(*this).neighbours; }
double GpModel::noise() const {
    return likelihood() == Likelihood::gaussian ? detail::gp::state_of(*this).noise : 0;
}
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
    if (likelihood() == Likelihood::gaussian) {
        return detail::scaled_uncertainty(variance(x, control), noise() + jitter(),
                                          arma::square(arma::rowvec(target_scales())));
    }
    const arma::mat variances = detail::gp::latent_variances(detail::impl(*this), x, control);
    return likelihood() == Likelihood::poisson
               ? detail::gp::count_uncertainty(expansion()(x, control), variances)
               : Uncertainty{variances, arma::sqrt(variances)};
}

arma::vec GpModel::variance(const Samples& x, const Control& control) const {
    using namespace detail;
    const auto& local = gp::state_of(*this).local;
    return local ? local->variances(x, Run(control))
                 : posterior_variances(gp::observations_of(impl(*this)), x, control);
}

arma::mat GpModel::variance_gradient(const Samples& x, const Control& control) const {
    using namespace detail;
    const auto& local = gp::state_of(*this).local;
    return local ? local->variance_gradients(x, Run(control))
                 : posterior_variance_gradients(gp::observations_of(impl(*this)), x, control);
}

arma::mat GpModel::covariance(const Samples& x, const Control& control) const {
    using namespace detail;
    const auto& local = gp::state_of(*this).local;
    return local ? local->covariance(x, Run(control))
                 : posterior_covariance(gp::observations_of(impl(*this)), x, control);
}

arma::mat GpModel::draw(const Samples& x, Index count, const Control& control) const {
    using namespace detail;
    require_positive("the number of draws", count);
    const Run run(control);
    arma::mat result = arma::repelem(expansion()(x, control), 1, count);
    if (x.size() == 0) {
        return result;
    }
    if (!fits_squares(x.size(), eigendecomposition_copies + 1, run)) {
        run.reserve(8 * (eigendecomposition_copies + 1) * std::pow(x.size(), 2),
                    fmt::format("drawing at {} samples", x.size()));
    }
    Generator random(run.seed());
    const Index covariances = std::ssize(gp::state_of(*this).caches);
    const Index width = columns_of(result) / covariances;
    const arma::rowvec scales = arma::repelem(arma::rowvec(target_scales()), 1, count);
    for (Index k = 0; k < covariances; ++k) {
        // The covariance of nearby samples is singular, which Cholesky's factor does not allow.
        const Eigenpairs axes = eigendecompose(
            k == 0 ? covariance(x, control)
                   : posterior_covariance(gp::observations_of(impl(*this), k), x, control),
            run);
        arma::mat normal(x.size(), width, arma::fill::none);
        normal.imbue([&] { return random.normal(); });
        normal.each_col() %= arma::sqrt(arma::clamp(axes.values, 0, arma::datum::inf));
        normal.each_row() %= scales.head(width);
        arma::mat own = columns_view(result, k * width, width);
        add_product(own, 1, axes.vectors, normal, run);
    }
    return result;
}

arma::mat GpModel::leave_one_out_residuals(const Control& control) const {
    using namespace detail;
    if (likelihood() != Likelihood::gaussian) {
        fail("the model is of classes or counts, which have no such residuals");
    }
    const Observations seen = gp::observations_of(impl(*this));
    if (seen.has_intercept && seen.noises.n_elem == 1) {
        fail("there is one sample, but leaving one out needs at least two");
    }
    const gp::State& state = gp::state_of(*this);
    const arma::mat coefficients(expansion().coefficients());
    if (!state.local) {
        return coefficients.each_col() / observation_precisions(seen, control);
    }
    const auto found = state.local->leave_out(sequence(rows_of(seen.noises)), Run(control));
    return state.variance_power
               ? arma::mat(coefficients.each_col() % (found.variances + seen.noises))
               : found.residuals;
}

GpModel GpModel::with_training(const Gram& training) const {
    if (detail::identity_of(training.kernel()) != detail::identity_of(kernel())) {
        detail::fail("the Gram's kernel is {:.100}, but must be the model's, {:.100}",
                     training.kernel().text(), kernel().text());
    }
    detail::ModelData data = detail::impl(*this);
    auto& state = data.as<detail::gp::State>();
    state.training = training;
    state.caches.clear();
    return GpModel(make_model(std::move(data)));
}

} // namespace mercer
