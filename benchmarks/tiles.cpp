// RBF tiles at 784 features against the measured FMA peak, on each instruction set that has FMA.
// Usage: bench_tiles THREADS

#include "timing.hpp"

#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/mercer.hpp>

#include <fmt/ranges.h>

int main(int /*count*/, char** arguments) {
    using namespace mercer;
    using namespace mercer::detail;
    constexpr Index features = 784;
    constexpr Index height = 480;
    constexpr Index width = 7680;
    arma::arma_rng::set_seed(1);
    const Gram gram(rbf(), Samples::columns(arma::randu(features, width)));
    const Control control{.threads = std::stoi(arguments[1])};
    const Run run(control);

    std::vector<std::string> results;
    for (const std::string& target : simd::targets()) {
        if (!target.starts_with("AVX") && target != "NEON") {
            continue;
        }
        simd::use_target(target);
        for (const Precision precision : {Precision::f32, Precision::f64}) {
            Strip rows(impl(gram), sequence(height), Side::rows, precision);
            Strip columns(impl(gram), sequence(width), Side::columns, precision);
            rows.keep(run);
            columns.keep(run);
            constexpr Index steps = 500'000;
            const Index probes = 16 * run.threads();
            const auto probe = [&] {
                run.parallel(probes, heavy_task,
                             [&](Index) { simd::peak_probe(precision, steps); });
            };
            const auto tiles = [&] {
                for_each_packed_tile(rows, columns, run, [](const Tile&) {});
            };
            const std::vector<double> seconds = bench::best_times({probe, tiles}, 20);
            results.push_back(fmt::format(
                R"({{"target": "{}", "bits": {}, "peak": {}, "tiles": {}}})", target,
                8 * bytes_of(precision), simd::peak_probe(precision, steps * probes) / seconds[0],
                2.0 * features * height * width / seconds[1]));
        }
    }
    fmt::print(R"({{"results": [{}]}})", fmt::join(results, ", "));
}
