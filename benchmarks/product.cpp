// The time of K·V in float for an RBF kernel, and its error on a few rows against the CPU's double.
// Usage: bench_product DEVICE SAMPLES.npy VECTORS.npy GAMMA

#include "timing.hpp"

#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/mercer.hpp>

#include <fmt/format.h>

int main(int /*count*/, char** arguments) {
    using namespace mercer;
    const Control control{.device = arguments[1]};
    const Samples x = read_array(arguments[2]);
    const arma::mat v = read_array(arguments[3]).to_matrix();
    const Gram gram(rbf({.gamma = std::stod(arguments[4])}), x, control);

    // One run, as in a fit, so the samples are on the device after the warm-up.
    const detail::Run run(control);
    arma::mat product;
    const auto multiply = [&] {
        product = detail::impl(gram).multiply(v, detail::Precision::f32, run);
    };
    const double seconds = bench::best_times({multiply}, 2)[0];

    const Index some = std::min<Index>(x.size(), 20);
    const arma::mat exact = gram.expand(v)(x.subset(detail::sequence(some)));
    fmt::print(R"({{"seconds": {}, "error": {}}})", seconds,
               arma::norm(product.head_rows(some) - exact, "fro") / arma::norm(exact, "fro"));
}
