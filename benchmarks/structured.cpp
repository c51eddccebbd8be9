// The time of a whole Gram matrix from structured samples, or of mapping generated graphs.
// Usage: bench_structured THREADS (tudataset|ucr|fps|libsvm PATH KERNEL | growth)

#include "timing.hpp"

#include <mercer/mercer.hpp>

#include <fmt/format.h>

#include <random>

namespace {

using namespace mercer;

/// Thirty nodes, each joined to one of the next three, with labels as uneven as a molecule's atoms.
Samples generated_graphs(Index count) {
    std::mt19937_64 random(1);
    std::geometric_distribution<Index> label(0.6);
    std::vector<LabelledGraph> graphs(count, {.nodes = 30});
    for (LabelledGraph& graph : graphs) {
        for (Index node = 0; node < graph.nodes; ++node) {
            graph.node_labels.push_back(label(random));
            graph.edges.emplace_back(node,
                                     (node + 1 + static_cast<Index>(random() % 3)) % graph.nodes);
        }
    }
    return Samples::graphs(graphs);
}

} // namespace

int main(int /*count*/, char** arguments) {
    const Control control{.threads = std::stoi(arguments[1])};
    const std::string format = arguments[2];
    if (format == "growth") {
        const auto mapping = [&](const Kernel& kernel, Index count) {
            return [kernel, x = generated_graphs(count), &control] { Gram(kernel, x, control); };
        };
        const auto seconds = bench::best_times(
            {mapping(weisfeiler_lehman(), 4000), mapping(weisfeiler_lehman(), 40'000),
             mapping(shortest_path(), 4000), mapping(shortest_path(), 40'000)},
            2);
        fmt::print(R"({{"weisfeiler_lehman": [{}, {}], "shortest_path": [{}, {}]}})", seconds[0],
                   seconds[1], seconds[2], seconds[3]);
        return 0;
    }
    const Samples x = format == "tudataset"
                          ? StructuredDataset::from_tudataset(arguments[3]).samples
                      : format == "ucr" ? StructuredDataset::from_ucr(arguments[3]).samples
                      : format == "fps" ? StructuredDataset::from_fps(arguments[3]).samples
                                        : read_libsvm(arguments[3]).samples;
    const auto whole = [&] { return Gram(parse_kernel(arguments[4]), x, control).matrix(control); };
    const auto start = std::chrono::steady_clock::now();
    const arma::mat k = whole();
    const std::chrono::duration<double> first = std::chrono::steady_clock::now() - start;
    fmt::print(R"({{"first": {}, "seconds": {}, "values": [{}, {}, {}]}})", first.count(),
               bench::best_times({whole}, 3)[0], k(0, 0), k(0, 1), arma::accu(k));
}
