// A product with one vector on 100,000 normal samples, under RBF kernels of several widths.
// Usage: bench_narrow THREADS

#include "timing.hpp"

#include <mercer/mercer.hpp>

#include <fmt/ranges.h>

int main(int /*count*/, char** arguments) {
    using namespace mercer;
    constexpr arma::uword size = 100'000;
    const Control control{.threads = std::stoi(arguments[1])};
    arma::arma_rng::set_seed(1);
    const arma::vec v = arma::randn(size);
    std::vector<std::string> rows;
    for (const arma::uword features : {2, 3, 4, 6, 8}) {
        const arma::mat x = arma::randn(features, size);
        const arma::rowvec distances =
            arma::sort(2 * arma::sum(arma::square(arma::randn(features, 1'000'000))));
        std::vector<double> seconds;
        for (const double share : {0.99, 1e-2, 1e-3, 1e-4}) { // of the entries that are over 1e-12
            const double gamma = std::log(1e12) / distances[static_cast<arma::uword>(1e6 * share)];
            const Gram gram(rbf({.gamma = gamma}), Samples::columns(x));
            seconds.push_back(bench::best_times({[&] { gram.multiply(v, control); }}, 2)[0]);
        }
        rows.push_back(fmt::format(R"("{}": [{}])", features, fmt::join(seconds, ", ")));
    }
    fmt::print(R"({{"rows": {{{}}}}})", fmt::join(rows, ", "));
}
