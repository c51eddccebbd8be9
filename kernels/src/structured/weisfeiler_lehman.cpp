// The two kernels on the colours of Weisfeiler and Lehman's refinement.

#include "structured/graph_patterns.hpp"
#include "types.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/kernels/structured.hpp>

namespace mercer {
namespace detail {
namespace {

constexpr Index most_rounds = 1000;

/// Every node's colour in each round. A colour is the last one, with the multiset of the
/// neighbours'.
PatternCounts refine_colours(const AdjacencyLists& graph, Index iterations, bool has_edge_labels,
                             const Run& run) {
    const Index n = graph.nodes();
    const Reservation room = run.reserve(
        static_cast<double>(n * (iterations + 2)) * sizeof(PatternCounts::value_type), "counting");
    PatternCounts colours;
    colours.reserve(n * (iterations + 1));
    for (const Index label : graph.node_labels) {
        colours.emplace_back(Pattern::of_label(label), 1);
    }
    std::vector<Pattern> as_neighbour(n);
    for (Index round = 0; round < iterations; ++round) {
        run.check();
        for (Index node = 0; node < n; ++node) {
            as_neighbour[node] = colours[round * n + node].first.scrambled(1);
        }
        for (Index node = 0; node < n; ++node) {
            Pattern sum = colours[round * n + node].first;
            for (Index k = graph.starts[node]; k < graph.starts[node + 1]; ++k) {
                const Pattern other = as_neighbour[graph.neighbours[k]];
                sum = sum + (has_edge_labels
                                 ? (other + Pattern::of_label(graph.edge_labels[k])).scrambled(2)
                                 : other);
            }
            colours.emplace_back(sum.scrambled(3), 1);
        }
    }
    return colours;
}

Builder colour_counts(const KernelNode& k, const Builder& x) {
    const Index iterations = k.whole("iterations");
    const bool has_edge_labels = k.whole("edge_labels") == 1;
    return counted_patterns(x, k.type->name,
                            fmt::format("colours {} {}", iterations, has_edge_labels), most_nodes,
                            [=](const AdjacencyLists& graph, const Run& run) {
                                return refine_colours(graph, iterations, has_edge_labels, run);
                            });
}

KernelType on_colours(std::string_view name, std::string_view formula,
                      Term (*build)(KernelNode&, const Builder&)) {
    return {
        .name = name,
        .formula = formula,
        .parameters = {{"iterations", Rule::whole, double{WeisfeilerLehmanOptions().iterations}},
                       {"edge_labels", Rule::whole, 0.0}},
        .domain = Domain::graphs,
        .build = build,
        .check =
            [](const KernelNode& k) {
                if (k.whole("iterations") > most_rounds || k.whole("edge_labels") > 1) {
                    fail<OptionError>("{}: iterations is {} and edge_labels is {}, but they must "
                                      "be at most {} and 1",
                                      k.type->name, k.whole("iterations"), k.whole("edge_labels"),
                                      most_rounds);
                }
            },
    };
}

std::vector<Argument> arguments_of(const WeisfeilerLehmanOptions& options) {
    return {static_cast<double>(options.iterations), options.edge_labels ? 1.0 : 0.0};
}

} // namespace

const KernelType& types::weisfeiler_lehman() {
    static const KernelType type =
        on_colours("weisfeiler_lehman",
                   "on graphs: the pairs of nodes of one colour, over rounds 0 to iterations",
                   [](KernelNode& k, const Builder& x) { return colour_counts(k, x).dot(); });
    return type;
}

const KernelType& types::wl_assignment() {
    static const KernelType type = on_colours(
        "wl_assignment", "on graphs: the sum over those colours of the lesser of the two counts",
        [](KernelNode& k, const Builder& x) {
            return colour_counts(k, x).overlap(Pairing::minimum);
        });
    return type;
}

} // namespace detail

Kernel weisfeiler_lehman(const WeisfeilerLehmanOptions& options) {
    return make_kernel(detail::types::weisfeiler_lehman(), detail::arguments_of(options));
}

Kernel wl_assignment(const WeisfeilerLehmanOptions& options) {
    return make_kernel(detail::types::wl_assignment(), detail::arguments_of(options));
}

} // namespace mercer
