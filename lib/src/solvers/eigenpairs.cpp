#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/eigenpairs.hpp>
#include <mercer/solvers.hpp>

namespace mercer {

detail::EigenRequest detail::eigen_request(const GramNode& gram, Index count, double tolerance,
                                           Index max_iterations, const Run& run) {
    const GramNode& source = gram.uncentred();
    double noise = entry_noise(source, run);
    if (&source != &gram) {
        noise += 16 * arma::datum::eps * arma::accu(arma::abs(arma::vec(diagonal(source, run))));
    }
    return {count, tolerance, max_iterations, noise, float_noise(source, run)};
}

Eigensystem eigenpairs(const Gram& gram, Index count, const EigenOptions& options,
                       const Control& control) {
    using namespace detail;
    require_positive("count", count);
    require_positive("tolerance", options.tolerance);
    require_positive("max_iterations", options.max_iterations);
    const GramNode& node = impl(gram);
    const Run run =
        start_run(control, node, fmt::format("finding {} eigenpairs", count),
                  {.later = eigensolver_bytes(gram.size(), std::min(count, gram.size()))});
    require_undivided("finding eigenpairs", node);
    require_semidefinite("finding eigenpairs", node, run);
    EigenResult found = leading_eigenpairs(
        gram, eigen_request(node, count, options.tolerance, options.max_iterations, run), run);
    if (!node.is_valid() && found.shows_indefinite()) {
        refuse_indefinite("finding eigenpairs");
    }
    found.values(arma::find(found.values <= found.negligible)).zeros();
    found.summary.converged = found.summary.stop_reason == StopReason::converged;
    name_approximation(found.summary, node);
    name_device(found.summary, run);
    return {std::move(found.values), std::move(found.vectors), std::move(found.summary)};
}

Eigensystem eigenpairs(const Gram& gram, Index count, const Control& control) {
    return eigenpairs(gram, count, EigenOptions(), control);
}

} // namespace mercer
