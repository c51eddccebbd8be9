// An SVM is its coefficients α. This shows them, recovers b from one vector on the margin, and
// rebuilds f(x) = Σ αᵢ·yᵢ·k(xᵢ, x) + b with nothing but the kernel's formula.

#include "circles.hpp"

int main() {
    using namespace mercer;
    constexpr double gamma = 2;
    constexpr double c = 1;
    const Circles data(60, 0.15);
    const SvcModel model = Svc{.c = c, .tolerance = 1e-10}.fit(
        Gram(rbf({.gamma = gamma}), data.samples()), data.labels);

    // The model keeps only the samples with α > 0, each with the product α·y.
    const arma::mat support = model.expansion().basis().to_matrix();
    const arma::vec signed_alphas(model.expansion().coefficients());
    const arma::vec alphas = arma::abs(signed_alphas);
    std::cout << alphas.n_elem << " of the 60 samples are support vectors, with these alphas:\n"
              << alphas.t();

    const auto weighted_sum = [&](const arma::rowvec& x) {
        const arma::vec squared_distances = arma::sum(arma::square(support.each_row() - x), 1);
        return arma::dot(signed_alphas, arma::exp(-gamma * squared_distances));
    };

    // A vector with α under C lies exactly on the margin, where f(x) = y.
    const arma::uword on_margin = alphas.index_min();
    const double y = signed_alphas[on_margin] > 0 ? 1 : -1;
    const double b = y - weighted_sum(support.row(on_margin));

    const double by_hand = weighted_sum({0.3, -0.6}) + b;
    const double by_model = model.decision_values(Samples::dense({0.3, -0.6}, 2))[0];
    std::cout << "b is " << b << ", and f(0.3, -0.6) is " << by_hand << " by hand and " << by_model
              << " by the model\n";
    return alphas[on_margin] < c && std::abs(by_hand - by_model) < 1e-8 ? 0 : 1;
}
