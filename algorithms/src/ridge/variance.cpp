// With ℓ = w/Σw (or 0 without an intercept) and c = P·S·(k − Kℓ), the variance at x is
// k(x, x) − 2ℓᵀk + ℓᵀKℓ + λ·Σℓ²/w − cᵀ(A + λI)⁻¹c.
#include "algorithms.hpp"
#include "ridge/state.hpp"
#include "ridge/system.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/storage.hpp>

namespace mercer {
namespace detail {
namespace {

const std::vector<double>& kept_weights(const ModelData& model) {
    if (model.as<RidgeState>().weights.empty()) {
        fail("the model was fitted on a centred, repaired or low-rank Gram, so it has no variance");
    }
    return model.as<RidgeState>().weights;
}

arma::vec variance_on(const ModelData& model, const Samples& x, const Gram& gram,
                      const Control& control) {
    const double each = ridge::System::vector_bytes(gram.size(), 1);
    const Index batch =
        std::clamp<Index>(static_cast<Index>(static_cast<double>(Run(control).memory()) / each), 1,
                          std::clamp<Index>(x.size(), 1, 64));
    const Run run = start_run(control, impl(gram), "a variance",
                              {.held = ridge::System::vector_bytes(gram.size(), batch)});
    const arma::vec weights(kept_weights(model));
    require_one_per_sample("training samples of positive weight", rows_of(weights), gram.size());
    require_semidefinite("a variance", impl(gram), run);
    const KernelRidge options{.lambda = model.as<RidgeState>().lambda,
                              .intercept = model.as<RidgeState>().has_intercept,
                              .tolerance = 1e-7};
    const ridge::WeightedCentring centring(weights, options.intercept);
    ridge::System system(gram, centring, options, x.size(), run);
    const arma::vec shares = centring.shares();
    const arma::vec mean = impl(gram).multiply(shares, Precision::f64, run);
    const double constant = arma::dot(shares, mean + options.lambda * shares / weights);

    const BoundKernel& basis = model.functions().basis();
    const BoundKernel queries = basis.on(x);
    arma::vec result(x.size());
    for (Index first = 0; first < x.size(); first += batch) {
        const Indices some = sequence(std::min(batch, x.size() - first), first);
        arma::mat k(some.size(), gram.size());
        fill_entries(queries, some, basis, sequence(gram.size()), k, run);
        k = k.t();
        const arma::mat c = centring.scale_and_centre(k.each_col() - mean);
        const ridge::System::Solution solution = system.solve(c);
        run.check();
        if (!(solution.summary.gap < 1e-4)) {
            fail("the variance's system was solved only to a residual of {:.2g}: fit with a larger "
                 "lambda",
                 solution.summary.gap);
        }
        result(to_uvec(some)) = arma::vec(queries.diagonal(some)) + constant -
                                (2 * shares.t() * k + arma::sum(c % solution.u)).t();
    }
    return result.clamp(0, arma::datum::inf);
}

} // namespace
} // namespace detail

arma::vec RidgeModel::variance(const Samples& x, const Control& control) const {
    detail::kept_weights(detail::impl(*this));
    for (const Samples& part : detail::parts_of(expansion().basis())) {
        if (part.kind() == Samples::Kind::precomputed) {
            detail::fail("the model does not keep its precomputed matrix, so a variance needs the "
                         "training Gram");
        }
    }
    return variance(x, Gram(kernel(), expansion().basis()), control);
}

arma::vec RidgeModel::variance(const Samples& x, const Gram& training,
                               const Control& control) const {
    return detail::variance_on(detail::impl(*this), x, training, control);
}

} // namespace mercer
