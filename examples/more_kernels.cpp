// Three ways to make a new kernel that is sure to be valid, and one well-known function that is
// not.

#include "circles.hpp"

int main() {
    using namespace mercer;
    using Span = std::span<const double>;
    const Circles data(200);
    const Samples x = data.samples();
    const auto squared_length = [](Span v) { return v[0] * v[0] + v[1] * v[1]; };

    // f(x)·k(x, z)·f(z). With f(x) = exp(−‖x‖²/2), the kernel exp(x·z) becomes the RBF kernel.
    const Kernel damped = conformal<Span>(exp(linear()), "damping",
                                          [=](Span v) { return std::exp(-squared_length(v) / 2); });
    const double from_rbf = arma::abs(damped(x, x) - rbf({.sigma = 1})(x, x)).max();
    std::cout << damped << " differs from rbf(sigma=1) by " << from_rbf << '\n';

    // k(φ(x), φ(z)). The squared radius is all that a line needs to part two circles.
    const Kernel radial = mapped<Span>(linear(), "squared_radius", squared_length);
    const double accuracy = data.accuracy(Svc{.c = 10}.fit(Gram(radial, x), data.labels));
    std::cout << radial << " has an accuracy of " << accuracy << '\n';

    // xᵀBz is a kernel exactly when B has no negative eigenvalue.
    const Kernel tilted = bilinear({{2, 1}, {1, 2}});
    const MercerReport of_tilted = check_mercer(Gram(tilted, x));
    std::cout << tilted << " has a Gram matrix of rank " << of_tilted.rank.value_or(0) << '\n';

    // tanh(γ·x·z + c) looks like a neuron, but is no dot product of any features.
    const Kernel neuron = sigmoid({.gamma = 2, .coef0 = 0});
    const MercerReport of_neuron = check_mercer(Gram(neuron, x));
    std::cout << neuron << " is " << to_string(of_neuron.verdict) << '\n';

    const bool is_refuted = of_neuron.verdict == Verdict::indefinite;
    return from_rbf < 1e-12 && accuracy == 1 && of_tilted.rank == 2 && is_refuted ? 0 : 1;
}
