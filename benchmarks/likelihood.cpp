// The time of one step of learning: a likelihood with its gradient in a length scale for each
// feature. Usage: bench_likelihood THREADS SAMPLES.npy TARGETS.npy

#include "timing.hpp"

#include <mercer/detail/given_noise.hpp>
#include <mercer/mercer.hpp>

#include <fmt/format.h>

int main(int /*count*/, char** arguments) {
    using namespace mercer;
    const Control control{.threads = std::stoi(arguments[1])};
    const Samples x = read_array(arguments[2]);
    const arma::mat y = read_array(arguments[3]).to_matrix();
    const Kernel kernel =
        Gram(1 * length_scales(matern({.nu = 2.5, .length_scale = 5})), x).kernel();
    std::vector<bool> wanted(kernel.parameters().size(), true);
    wanted[2] = false; // the scales stand for Matérn's own
    detail::GivenNoiseProcess process(x, y, Likelihood::gaussian);
    const auto step = [&] {
        process.evaluate(kernel, 0.1 * arma::ones(x.size()), wanted, control);
    };
    fmt::print(R"({{"seconds": {}}})", bench::best_times({step}, 10)[0]);
}
