// Quantile regression (Takeuchi and others, 2006) is support vector regression with no tube and a
// lopsided box: a share τ of the targets then lies under the function.

#include <mercer/mercer.hpp>

#include <iostream>

using namespace mercer;

Model fit_quantile(const Gram& gram, const arma::vec& y, const GridPoint& point,
                   const Control& control) {
    const double c = point["c"];
    const double tau = point.value_or("tau", 0.5);
    const QpSolution fit =
        solve_qp(gram, {.linear = -y, .lower = c * (tau - 1), .upper = c * tau, .sum = 0}, control);
    return Model::from_expansion(gram.expand(fit.beta, fit.offset), "quantile", fit.summary);
}

int main() {
    const arma::vec t = arma::linspace(0, 6, 800);
    const arma::vec y = arma::sin(t) + (0.1 + t / 10) % arma::randn(800);
    const Samples x = Samples::rows(t);

    // The absolute error is the median's own loss. Its best kernel and C serve other quantiles too.
    const TuneOptions search{.grid = {{"gamma", {0.1, 0.5, 2}}, {"c", {1, 10}}},
                             .metric = Metric::mae};
    const TuneResult median = tune(fit_quantile, rbf(), x, y, search);
    const double c = median.candidates[median.best].values[1];
    const Model upper = fit_quantile({median.model.kernel(), x}, y, {{"c", c}, {"tau", 0.9}}, {});
    save(upper, "quantile.mercer");

    const double share = static_cast<double>(arma::accu(y < upper.predict(x))) / 800;
    std::cout << upper.summary() << '\n' << share << " of the targets lie under the 90% curve\n";
    return std::abs(share - 0.9) < 0.02 ? 0 : 1;
}
