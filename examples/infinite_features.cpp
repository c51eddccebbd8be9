// The RBF kernel is a dot product of infinitely many features. Two ways to write them down both
// approach it quickly: Taylor's series, and the kernel's own eigenfunctions.

#include <mercer/mercer.hpp>

#include <iostream>

/// exp(−(x − z)²) = exp(−x²)·exp(2xz)·exp(−z²), and the series of the middle factor gives the
/// features φₖ(x) = exp(−x²)·√(2ᵏ/k!)·xᵏ.
arma::mat taylor_features(const arma::vec& x, arma::uword count) {
    arma::mat features(x.n_elem, count);
    features.col(0) = arma::exp(-arma::square(x));
    for (arma::uword k = 1; k < count; ++k) {
        features.col(k) = features.col(k - 1) % x * std::sqrt(2 / static_cast<double>(k));
    }
    return features;
}

int main() {
    using namespace mercer;
    const Kernel kernel = rbf({.gamma = 1});
    const Gram gram(kernel, Samples::rows(arma::vec(arma::linspace(-1.5, 1.5, 200))));
    const arma::vec x = arma::linspace(-1.4, 1.4, 37); // other points than the Gram's
    const arma::mat exact = kernel(Samples::rows(x), Samples::rows(x));

    double by_taylor = 0;
    double by_mercer = 0;
    std::cout << "features\tTaylor's error\tMercer's error\n";
    for (const Index count : {2, 4, 8, 12}) {
        const arma::mat taylor = taylor_features(x, count);
        by_taylor = arma::abs(taylor * taylor.t() - exact).max();

        // Mercer's theorem: k(x, z) = Σ λₖ·ψₖ(x)·ψₖ(z). No features do better on these samples.
        const MercerExpansion expansion = mercer_expansion(gram, count);
        const arma::mat psi = expansion.eigenfunctions(Samples::rows(x));
        const arma::mat weighted = psi.each_row() % arma::rowvec(expansion.eigenvalues);
        by_mercer = arma::abs(weighted * psi.t() - exact).max();
        std::cout << count << "\t\t" << by_taylor << "\t" << by_mercer << '\n';
    }
    return by_taylor < 1e-2 && by_mercer < 1e-6 ? 0 : 1;
}
