#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/solvers.hpp>
#include <mercer/spectrum.hpp>

namespace mercer {

MercerExpansion mercer_expansion(const Gram& gram, Index terms, const Control& control) {
    using namespace detail;
    require_positive("terms", terms);
    const Eigensystem found =
        eigenpairs(gram, std::min(terms, gram.size()), EigenOptions{.tolerance = 1e-8}, control);
    if (found.summary.stop_reason >= StopReason::time_limit) {
        fail<Stopped>("the eigenvectors were not found: {}", to_string(found.summary.stop_reason));
    }
    if (!found.summary.converged) {
        fail<Error>("the eigenvectors did not converge: the relative residual is {:.3g}",
                    found.summary.gap);
    }
    // Nyström's formula: ψ(x) = √n/l · Σᵢ uᵢ k(xᵢ, x), for an eigenpair (l, u) of K.
    const auto n = static_cast<double>(gram.size());
    const arma::uvec kept = arma::find(found.values > 0);
    return {
        to_vector(found.values(kept) / n),
        gram.expand(found.vectors.cols(kept) * arma::diagmat(std::sqrt(n) / found.values(kept)))};
}

} // namespace mercer
