// A Gaussian process with error bars, on fingerprints of made-up molecules. Each molecule is a
// scaffold with three side groups, each of which sets some bits and adds to the property.

#include <mercer/mercer.hpp>

#include <iostream>
#include <random>

int main() {
    using namespace mercer;
    constexpr int bits = 2048;
    constexpr int fragments = 80;
    constexpr int molecules = 1000;
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;

    arma::mat patterns(fragments, bits, arma::fill::zeros);
    arma::vec effects(fragments);
    for (int fragment = 0; fragment < fragments; ++fragment) {
        effects[fragment] = normal(random);
        for (int k = 0; k < 12; ++k) {
            patterns(fragment, random() % bits) = 1;
        }
    }
    arma::mat x(molecules, bits, arma::fill::zeros);
    arma::vec y(molecules);
    for (int i = 0; i < molecules; ++i) {
        y[i] = 0.3 * normal(random); // the noise of the assay
        for (int place = 0; place < 4; ++place) {
            const auto fragment = place + 4 * (random() % (fragments / 4));
            x.row(i) = arma::max(x.row(i), patterns.row(fragment));
            y[i] += effects[fragment];
        }
    }

    // Rows of zeros and ones are kept as bits: 256 bytes each.
    const Samples known = Samples::rows(arma::mat(x.head_rows(600)));
    const Samples unseen = Samples::rows(arma::mat(x.tail_rows(400)));
    const GpModel model = GaussianProcess{}.fit(Gram(tanimoto(), known), y.head(600));

    const arma::vec means = model.predict(unseen);
    const arma::vec margins = 1.96 * arma::sqrt(model.variance(unseen) + model.noise());
    for (int i = 0; i < 5; ++i) {
        std::cout << means[i] << " ± " << margins[i] << ", measured as " << y[600 + i] << '\n';
    }
    const arma::vec errors = arma::abs(means - y.tail(400));
    const double covered = static_cast<double>(arma::accu(errors < margins)) / 400;
    std::cout << "The 95% intervals cover " << covered << " of the unseen molecules.\n";
    return covered > 0.9 && arma::mean(margins) < arma::stddev(y) ? 0 : 1;
}
