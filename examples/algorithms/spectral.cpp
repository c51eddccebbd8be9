// Spectral clustering follows each circle round, though its far side is nearer the other circle.

#include "../circles.hpp"

int main() {
    using namespace mercer;
    const KernelSpectralModel model = KernelSpectralClustering{.clusters = 2}.fit(
        Gram(rbf({.sigma = 0.1}), Circles(1000).samples()));
    const double accuracy = Circles(500).accuracy(model);
    const double agreement = std::max(accuracy, 1 - accuracy);
    std::cout << "the clusters agree with the circles on " << 100 * agreement
              << "% of new samples\n";
    return agreement > 0.99 ? 0 : 1;
}
