#include "gp/inference/inference.hpp"

#include "algorithms.hpp"

#include <mercer/detail/low_rank/features.hpp>

#include <numbers>

namespace mercer::detail::gp {
namespace {

Samples samples_under(const Gram& gram) {
    require_undivided("learning a kernel", impl(gram));
    const Features* const features = impl(gram).features();
    if (features != nullptr && impl(gram).approximation()->landmarks.empty()) {
        fail("the Gram is of Fourier features, but a kernel is learned on landmarks or on its own "
             "values");
    }
    return features != nullptr ? features->all_samples() : plain_samples("learning a kernel", gram);
}

} // namespace

Data::Data(const Gram& gram, const arma::mat& targets, const Weights& weights, bool intercept,
           Likelihood law)
    : all(samples_under(gram)), rows(weights.positive_rows()),
      shares(1 / arma::vec(gather(weights, rows))), has_intercept(intercept),
      base(targets.row(rows[0]) * (intercept && law == Likelihood::gaussian ? 1 : 0)),
      scales(targets.n_cols, arma::fill::ones), y(targets.rows(to_uvec(rows))), likelihood(law) {
    y.each_row() -= base;
    if (const Features* features = impl(gram).features()) {
        rows = gather(features->places(), rows);
        landmarks = impl(gram).approximation()->landmarks;
    }
}

Data Data::subset(Indices positions) const {
    std::ranges::sort(positions);
    Data result = *this;
    result.rows = gather(rows, positions);
    result.shares = shares(to_uvec(positions));
    result.y = y.rows(to_uvec(positions));
    return result;
}

arma::rowvec Data::variances() const {
    if (likelihood == Likelihood::bernoulli) {
        return 4 * arma::ones(y.n_cols).t();
    }
    if (likelihood == Likelihood::poisson) {
        const arma::mat logs = arma::log(y + 0.5);
        return 0.1 + (has_intercept ? arma::rowvec(arma::var(logs, 1, 0))
                                    : arma::rowvec(arma::mean(arma::square(logs), 0)));
    }
    const arma::vec weights = arma::normalise(1 / shares, 1);
    const arma::rowvec means = arma::sum(y.each_col() % weights, 0) * (has_intercept ? 1 : 0);
    const arma::mat squares = arma::square(y.each_row() - means);
    const arma::rowvec result = arma::sum(squares.each_col() % weights, 0);
    for (arma::uword t = 0; t < y.n_cols; ++t) {
        if (!(result[t] < 1e280) || (result[t] < 1e-280 && !y.col(t).is_zero())) {
            fail("the targets' variance is past the range of double precision: rescale them");
        }
    }
    return result;
}

void Data::rescale(const arma::rowvec& factors) {
    const arma::rowvec ratios = factors / factors[0];
    y.each_row() /= ratios;
    scales %= ratios;
}

void Data::equalise_targets() {
    if (likelihood != Likelihood::gaussian) {
        return;
    }
    arma::rowvec deviations = arma::sqrt(variances());
    if (const arma::vec varying = arma::nonzeros(deviations); !varying.is_empty()) {
        rescale(deviations.replace(0, varying[0]));
    }
}

std::unique_ptr<Inference> make_inference(const Data& data, const Run& run) {
    if (data.likelihood != Likelihood::gaussian) {
        return data.landmarks.empty() ? make_laplace_inference(data, run)
                                      : make_sparse_laplace_inference(data, run);
    }
    if (data.neighbours > 0) {
        return make_vecchia_inference(data, run);
    }
    if (!data.landmarks.empty()) {
        return make_sparse_inference(data, run);
    }
    const Index others =
        128 * data.size() * (columns_of(data.y) + 1) + run.batch_bytes() + (Index{1} << 20);
    const Run rest = run.with_memory(std::max(run.memory(), Budget::least_enforced / 2) - others);
    return fits_squares(data.size(), 1, rest) ? make_exact_inference(data, run)
                                              : make_iterative_inference(data, run);
}

void take_solution(const Data& data, const arma::mat& solved, Evaluation& result) {
    const arma::vec of_ones = solved.tail_cols(1);
    result.coefficients = solved.head_cols(data.y.n_cols);
    result.intercepts.zeros(data.y.n_cols);
    if (data.has_intercept) {
        result.intercepts = arma::sum(result.coefficients) / arma::accu(of_ones);
        result.coefficients -= arma::kron(result.intercepts, of_ones);
    }
    result.squares = arma::sum((data.y.each_row() - result.intercepts) % result.coefficients, 0);
    result.value = -arma::accu(result.squares) / 2 -
                   static_cast<double>(data.y.n_elem) * std::log(2 * std::numbers::pi) / 2;
}

void refuse_covariance(std::string_view finding) {
    fail("{}, but learning needs a positive semidefinite kernel, since that is a covariance",
         finding);
}

} // namespace mercer::detail::gp
