// A point with scores s is Σ γᵢ·φ(xᵢ) over the basis, where γ = mean + A·s.
#include "algorithms.hpp"
#include "pca/state.hpp"

#include <mercer/algorithms/pca.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace {

constexpr Index neighbours = 10;

/// The mean of the nearest rows of `basis`, each weighted by its inverse squared distance.
arma::rowvec mean_of_nearest(const arma::mat& basis, arma::vec distances) {
    distances.clamp(1e-300, arma::datum::inf);
    const arma::uvec nearest =
        arma::uvec(arma::stable_sort_index(distances)).head(std::min(neighbours, rows_of(basis)));
    const arma::vec weights = arma::normalise(distances[nearest[0]] / distances(nearest), 1);
    return weights.t() * basis.rows(nearest);
}

/// z ← Σ γᵢ·k(z, xᵢ)·xᵢ / Σ γᵢ·k(z, xᵢ), where the distance to the point is stationary for an RBF
/// kernel. Each row keeps the best z that it meets.
void iterate(arma::mat& z, const arma::mat& gamma, const arma::mat& rows, const BoundKernel& basis,
             const Run& run) {
    arma::mat trial = z;
    arma::vec best(z.n_rows, arma::fill::value(-arma::datum::inf));
    arma::mat pulls(z.n_rows, rows.n_rows);
    for (int step = 0; step < 100; ++step) {
        fill_entries(basis.on(Samples::rows(trial)), sequence(rows_of(z)), basis,
                     sequence(rows_of(rows)), pulls, run);
        pulls %= gamma;
        const arma::vec totals = arma::sum(pulls, 1);
        const arma::uvec better = arma::find(totals > best + 1e-12 * arma::abs(totals));
        if (better.is_empty()) {
            return;
        }
        best(better) = totals(better);
        z.rows(better) = trial.rows(better);
        const arma::uvec sound = arma::find(totals > 1e-100);
        trial.rows(sound) = times(pulls.rows(sound), rows, run).each_col() / totals(sound);
    }
}

} // namespace
} // namespace detail

arma::mat PcaModel::pre_images(const arma::mat& scores, const Control& control) const {
    using namespace detail;
    const Samples& kept = expansion().basis();
    const Run run = start_run(
        control, impl(expansion()).basis(), "finding pre-images",
        {.held = 8 * static_cast<double>(kept.size()) *
                 static_cast<double>(2 * kept.features() + 3 * expansion().outputs() + 16)});
    if (columns_of(scores) != expansion().outputs() || !scores.is_finite()) {
        fail("the scores must be finite, with one column for each of the {} components",
             expansion().outputs());
    }
    const Form form = core_form(kernel());
    if (form == Form::frequencies) {
        fail("a model on Fourier features keeps no samples, so it has no pre-images");
    }
    const blas::Turn turn;
    const arma::mat rows = expansion().basis().to_matrix();
    const BoundKernel& basis = impl(expansion()).basis();
    const arma::mat a = arma::join_rows(arma::mat(expansion().coefficients()),
                                        arma::vec(impl(*this).as<detail::PcaState>().mean));
    const arma::mat points = arma::join_rows(scores, arma::ones(scores.n_rows));
    if (form == Form::linear) {
        const arma::rowvec centre = impl(kernel()).type->is_scaling
                                        ? arma::rowvec(impl(kernel()).get<Numbers>("centres"))
                                        : arma::zeros<arma::rowvec>(rows.n_cols);
        return (points * transposed_times(a, rows.each_row() - centre, run)).eval().each_row() +
               centre;
    }

    const arma::mat images = impl(make_kernel_gram(basis)).multiply(a, Precision::f64, run);
    const arma::mat inner = transposed_times(a, images, run);
    const arma::vec own(basis.diagonal(sequence(rows_of(rows))));
    arma::mat result(scores.n_rows, rows.n_cols);
    const Index batch = std::clamp<Index>(run.memory() / (64 * rows_of(rows)), 1, 256);
    for (Index first = 0; first < rows_of(scores); first += batch) {
        run.report("finding pre-images",
                   static_cast<double>(first) / static_cast<double>(scores.n_rows));
        const Index last = std::min(first + batch, rows_of(scores)) - 1;
        arma::mat z(last - first + 1, rows.n_cols);
        for (Index i = first; i <= last; ++i) {
            const arma::vec point = points.row(i).t();
            z.row(i - first) =
                mean_of_nearest(rows, own - 2 * images * point + arma::dot(point, inner * point));
        }
        if (form == Form::gaussian) {
            iterate(z, times(points.rows(first, last), a.t(), run), rows, basis, run);
        }
        result.rows(first, last) = z;
    }
    return result;
}

} // namespace mercer
