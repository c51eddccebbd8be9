// A recursive feature machine learns a metric from its own gradients. It fits ridge regression,
// stretches the space along the directions in which that fit varies, and fits again.

#include <mercer/mercer.hpp>

#include <iostream>

int main() {
    using namespace mercer;
    const arma::mat all = arma::randn(1500, 30);
    const arma::vec targets = (all.col(0) + all.col(1)) % all.col(2); // two directions of thirty
    const Samples x = Samples::rows(arma::mat(all.head_rows(1000)));
    const Samples test = Samples::rows(arma::mat(all.tail_rows(500)));
    const auto test_error = [&](const Model& model) {
        return arma::stddev(model.predict(test).col(0) - targets.tail(500));
    };
    const auto fit = [&](const arma::mat& root) {
        const Kernel laplace = matern({.nu = 0.5, .length_scale = 10});
        return KernelRidge{.lambda = 1e-3}.fit(Gram(projected(laplace, root), x),
                                               arma::vec(targets.head(1000)));
    };

    RidgeModel model = fit(arma::eye(30, 30));
    const double first_error = test_error(model);
    for (int round = 1; round <= 4; ++round) {
        // The metric is the gradients' mean outer product, scaled to keep its trace.
        const arma::mat gradients = model.expansion().gradient(x);
        const arma::mat metric = gradients.t() * gradients;
        model =
            fit(arma::sqrtmat_sympd(30 * metric / arma::trace(metric) + 1e-9 * arma::eye(30, 30)));
        std::cout << "round " << round << ": the test error is " << test_error(model) << '\n';
    }

    save(model, "feature_machine.mercer"); // the metric is part of the kernel
    const double last_error = test_error(load("feature_machine.mercer"));
    std::cout << "it was " << first_error << " with the plain distance\n";
    return last_error < first_error / 2 ? 0 : 1;
}
