#include "algorithms.hpp"
#include "pca/state.hpp"

#include <mercer/algorithms/pca.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/eigenpairs.hpp>

namespace mercer {
namespace detail {
namespace pca {
namespace {

/// What landmarks miss is variance too, or a poorer rank would seem to explain more.
double missed_variance(const GramNode& gram, double uncentred_trace) {
    const double part =
        gram.approximation() != nullptr ? std::min(gram.approximation()->missed_trace, 0.999) : 0;
    return uncentred_trace * part / (1 - part);
}

/// `functions` has the components and then the mean in feature space, which pre-images need.
void describe(ModelData& model, const Expansion& functions, const arma::vec& values, double trace,
              double missed) {
    Coefficients a = impl(functions).coefficients();
    arma::vec mean(functions.basis().size(), arma::fill::zeros);
    a.starts.pop_back();
    for (; std::ssize(a.rows) > a.starts.back(); a.rows.pop_back(), a.values.pop_back()) {
        mean[a.rows.back()] = a.values.back();
    }
    model.expansions = {
        make_expansion(functions.kernel(), functions.basis(), std::move(a),
                       {functions.offsets().begin(), functions.offsets().end() - 1})};
    auto& state = model.as<PcaState>();
    state.mean = to_vector(mean);
    state.eigenvalues = to_vector(values);
    state.explained_variance_ratios = to_vector(values * (trace > 0 ? 1 / (trace + missed) : 0));
    model.summary.objective = std::max(trace - arma::accu(values), 0.0);
}

void fit_exact(const KernelPca& options, const Gram& gram, ModelData& model,
               const Control& control) {
    const GramNode& node = impl(gram);
    const Run run = start_run(
        control, node, fmt::format("finding {} components", options.components),
        {.held = 64 * static_cast<double>(node.size()),
         .later = eigensolver_bytes(node.size(), std::min(options.components, node.size()))});
    std::optional<std::string> indefinite = screen(node, run);
    const double raw_trace = arma::accu(arma::abs(arma::vec(diagonal(node, run))));
    const Gram about_mean = centred(gram, run);
    const double trace = arma::accu(arma::vec(diagonal(impl(about_mean), run)));
    const EigenResult found =
        leading_eigenpairs(about_mean,
                           eigen_request(impl(about_mean), options.components, options.tolerance,
                                         options.max_iterations.value_or(500), run),
                           run);
    model.summary = found.summary;
    if (!indefinite && !node.is_valid() && found.shows_indefinite()) {
        indefinite = "the Gram matrix is indefinite";
    }
    if (indefinite) {
        model.summary.warnings.push_back(*indefinite +
                                         "; only its positive eigenvalues give components");
    }
    if (const auto warning = near_identity_warning(node, run)) {
        model.summary.warnings.push_back(*warning);
    }

    const arma::vec values = found.values % (found.values > found.negligible) + 0.0;
    arma::rowvec inverse_roots = 1 / arma::sqrt(values.t());
    inverse_roots(arma::find(values == 0)).zeros();
    model.as<PcaState>().scores =
        to_vector(found.vectors.each_row() % arma::sqrt(values.t()) + 0.0);
    model.as<PcaState>().residuals = to_vector(found.residuals);

    // Centring moves into the coefficients, and into offsets that put the mean score at 0.
    arma::mat a = found.vectors.each_row() % inverse_roots;
    std::vector<double> offsets = about_mean.expand(a).offsets();
    offsets.push_back(0);
    a.each_row() -= arma::mean(a);
    a.insert_cols(a.n_cols, arma::ones(a.n_rows) / static_cast<double>(a.n_rows));
    const Expansion plain = gram.expand(a);
    describe(model,
             make_expansion(plain.kernel(), plain.basis(), impl(plain).coefficients(), offsets),
             values, trace, missed_variance(node, raw_trace));
}

/// The sign that makes each function's largest value positive.
arma::rowvec leading_signs(const Features& features, const arma::mat& functions, const Run& run) {
    const Index count = columns_of(functions);
    const auto track = [&](Index, const double* values, double*, double* extremes) {
        for (Index o = 0; o < count; ++o) {
            extremes[o] = std::max(extremes[o], values[o]);
            extremes[count + o] = std::max(extremes[count + o], -values[o]);
        }
    };
    const arma::mat all = features.peers().gather(
        to_vector(features.sweep(functions, 0, 2 * count, track, run).tallies));
    const arma::vec extremes =
        arma::max(arma::reshape(all, 2 * count, all.n_elem / (2 * count)), 1);
    return 2 * arma::conv_to<arma::rowvec>::from(extremes.head(count) >=
                                                 (1 - 1e-4) * extremes.tail(count)) -
           1;
}

void fit_low_rank(const KernelPca& options, const GramNode& gram, ModelData& model,
                  const Control& control) {
    const Features& features = *gram.features();
    const Index rank = features.rank();
    const Run run =
        Run(control).claim({.held = static_cast<double>(features.factor_bytes()),
                            .per_thread = static_cast<double>(features.sweep_bytes()),
                            .later = feature_solver_bytes(features, eigendecomposition_copies) -
                                     static_cast<double>(features.factor_bytes())},
                           fmt::format("PCA at rank {}", rank));
    const blas::Turn turn;
    const auto count_once = [](Index, const double*, double* amount, double*) { *amount = 1; };
    const arma::vec sums = features.sweep({}, 1, 0, count_once, run).sums;
    if (static_cast<double>(options.components) > sums.back()) {
        fail("{} eigenvectors are asked for, but {} samples have only that many",
             options.components, sums.back());
    }
    const arma::vec mean = sums.head(rank) / sums.back();
    const arma::mat scatter = features.second_moment([](Index) { return 1.0; }, run, mean)
                                  .submat(0, 0, rank - 1, rank - 1);
    Eigenpairs pairs = eigendecompose(scatter, run);
    pairs.values = features.peers().from_first(std::move(pairs.values));
    const double noise = arma::datum::eps * (static_cast<double>(rank) * pairs.values[0] +
                                             16 * sums.back() * arma::dot(mean, mean));
    const arma::uword kept =
        std::min<arma::uword>(options.components, arma::accu(pairs.values > noise));
    const arma::vec values = arma::resize(pairs.values.head(kept).eval(), options.components, 1);
    const arma::mat axes = features.peers().from_first(
        arma::resize(pairs.vectors.head_cols(kept).eval(), rank, options.components));

    arma::mat functions = arma::join_cols(axes, -mean.t() * axes);
    functions.each_row() %= leading_signs(features, functions, run);
    functions.insert_cols(functions.n_cols, arma::resize(mean, rank + 1, 1));
    const arma::vec residuals =
        arma::sqrt(arma::sum(arma::square(scatter * axes - axes.each_row() % values.t()))).t();
    model.as<PcaState>().residuals = to_vector(residuals);
    model.summary.gap = kept > 0 ? arma::max(residuals.head(kept) / values.head(kept)) : 0;
    model.summary.method = "eigendecomposition of the features' covariance; features streamed";
    const double trace = arma::trace(scatter);
    describe(model, features.expand(functions), values, trace,
             missed_variance(gram, trace + sums.back() * arma::dot(mean, mean)));
}

void check_model(const ModelData& model) {
    const auto& state = model.as<PcaState>();
    for (const auto* each :
         {&state.eigenvalues, &state.explained_variance_ratios, &state.residuals}) {
        require_consistent(!each->empty() && std::ssize(*each) == model.outputs(), "eigenvalues");
    }
    require_consistent(std::ssize(state.mean) == model.functions().basis().samples().size(),
                       "means");
    require_consistent(std::ssize(state.scores) % model.outputs() == 0, "scores");
}

Facts facts_of(const Model& model) {
    const auto& state = impl(model).as<PcaState>();
    return {{"eigenvalues", state.eigenvalues},
            {"explained_variance_ratios", state.explained_variance_ratios},
            {"residuals", state.residuals}};
}

} // namespace
} // namespace pca

const Algorithm& row_of(const KernelPca& /*options*/) {
    static const Algorithm row{
        .name = "pca",
        .output = Output::principal_components,
        .interface = interface_of<KernelPca>(),
        .options = {components_option<KernelPca>(), tolerance_option<KernelPca>(),
                    iterations_option<KernelPca>()},
        .takes_shards = true,
        .state = state_format<PcaState>,
        .check = pca::check_model,
        .describe = pca::facts_of,
    };
    return row;
}

} // namespace detail

using detail::impl;

PcaModel KernelPca::fit(const Gram& given, const Control& control) const {
    using namespace detail;
    check_options(*this);
    const Gram gram = without_large_offsets(given, control);
    ModelData model{.algorithm = &row_of(KernelPca()), .state = PcaState{}};
    const Gram seen = primal_if_it_fits(gram, eigendecomposition_copies, control);
    if (impl(seen).features() != nullptr) {
        pca::fit_low_rank(*this, impl(seen), model, control);
    } else {
        pca::fit_exact(*this, seen, model, control);
    }
    if (impl(gram).features() != nullptr) {
        model.as<PcaState>().scores = {};
    }
    return PcaModel(finish_model(std::move(model), impl(gram), Run(control)));
}

arma::mat PcaModel::transform(const Samples& x, const Control& control) const {
    return predict(x, control);
}

arma::mat PcaModel::scores() const {
    const std::vector<double>& values = impl(*this).as<detail::PcaState>().scores;
    return {values.data(), values.size() / eigenvalues().size(), eigenvalues().size()};
}

const std::vector<double>& PcaModel::eigenvalues() const {
    return impl(*this).as<detail::PcaState>().eigenvalues;
}

const std::vector<double>& PcaModel::explained_variance_ratios() const {
    return impl(*this).as<detail::PcaState>().explained_variance_ratios;
}

const std::vector<double>& PcaModel::residuals() const {
    return impl(*this).as<detail::PcaState>().residuals;
}

} // namespace mercer
