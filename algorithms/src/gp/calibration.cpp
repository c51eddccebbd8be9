#include "gp/calibration.hpp"

#include "gp/predictive.hpp"

namespace mercer::detail::gp {

double likeliest_variance_factor(const ModelData& model, const Samples& x, const arma::mat& answers,
                                 const Weights& weights, const Control& control) {
    constexpr Index most_rows = 1000;
    constexpr int most_halvings = 10;
    constexpr double cost_of_halving = 1; // so that 1 stays unless the rows speak against it
    Indices rows = weights.positive_rows();
    rows = gather(rows, Generator(control.seed).choose(std::ssize(rows), most_rows));
    const arma::mat y = answers.rows(to_uvec(rows));
    const arma::vec own_weights = gather(weights, rows);
    arma::mat means = model.expansions[0](x.subset(rows), control);
    arma::mat variances = latent_variances(model, x.subset(rows), control);
    // Each row's own pseudo-observation is divided out of its posterior.
    const arma::mat fitted = 1 / (1 + arma::exp(-means));
    const arma::mat curvatures = (fitted % (1 - fitted)).eval().each_col() % own_weights;
    variances /= arma::clamp(1 - curvatures % variances, 0.01, 1);
    means -= variances % ((y - fitted).eval().each_col() % own_weights);

    arma::vec losses(most_halvings + 1);
    for (int halvings = 0; halvings <= most_halvings; ++halvings) {
        const arma::mat all =
            mean_probabilities(means, std::ldexp(1, -halvings) * variances, Run(control));
        const arma::mat truths = y.n_cols == 1 ? arma::mat(arma::join_rows(1 - y, y)) : y;
        losses[halvings] =
            cost_of_halving * halvings -
            arma::dot(own_weights / arma::mean(own_weights), arma::log(arma::sum(all % truths, 1)));
    }
    return std::ldexp(1, -static_cast<int>(losses.index_min()));
}

} // namespace mercer::detail::gp
