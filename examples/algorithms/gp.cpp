// A Gaussian process learns the noise, and which of five features matter, and gives error bars.

#include <mercer/mercer.hpp>

#include <iostream>

int main() {
    using namespace mercer;
    const arma::mat x = arma::randn(800, 5);
    const arma::vec y = arma::sin(2 * x.col(0)) + x.col(1) + 0.2 * arma::randn(800);
    const Gram gram(length_scales(matern({.nu = 2.5})), Samples::rows(arma::mat(x.head_rows(400))));
    const GpModel model = GaussianProcess{}.fit(gram, y.head(400));

    const Samples unseen = Samples::rows(arma::mat(x.tail_rows(400)));
    const arma::vec errors = arma::abs(model.predict(unseen) - y.tail(400));
    const arma::vec deviations = arma::sqrt(model.variance(unseen) + model.noise());
    const double covered = static_cast<double>(arma::accu(errors < 1.96 * deviations)) / 400;
    std::cout << "noise " << std::sqrt(model.noise()) << "; 95% intervals cover " << covered
              << "; relevances:\n"
              << arma::rowvec(model.relevance());
    return covered > 0.9 && model.relevance()[0] > 10 * model.relevance()[4] ? 0 : 1;
}
