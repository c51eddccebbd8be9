#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/eigenpairs.hpp>
#include <mercer/spectrum.hpp>

namespace mercer {

MercerExpansion mercer_expansion(const Gram& gram, Index terms, const Control& control) {
    using namespace detail;
    require_positive("terms", terms);
    const Index count = std::min(terms, gram.size());
    const Run run = start_run(control, impl(gram), "a Mercer expansion",
                              {.later = eigensolver_bytes(gram.size(), count)});
    require_semidefinite("a Mercer expansion", impl(gram), run);
    const EigenResult found = leading_eigenpairs(
        gram, {.count = count, .tolerance = 1e-8, .noise = entry_noise(impl(gram), run)}, run);
    run.check();
    if (found.summary.stop_reason != StopReason::converged) {
        fail<Error>("the eigenvectors did not converge: the relative residual is {:.3g}",
                    found.summary.gap);
    }
    // Nyström's formula: ψ(x) = √n/l · Σᵢ uᵢ k(xᵢ, x), for an eigenpair (l, u) of K.
    const auto n = static_cast<double>(gram.size());
    const arma::uvec kept = arma::find(found.values > found.negligible);
    return {
        to_vector(found.values(kept) / n),
        gram.expand(found.vectors.cols(kept) * arma::diagmat(std::sqrt(n) / found.values(kept)))};
}

} // namespace mercer
