#include "structured/pattern_numbers.hpp"
#include "types.hpp"

#include <mercer/kernels/structured.hpp>

namespace mercer {
namespace detail {
namespace {

/// A search from every node takes nodes × edges.
constexpr Index most_searched_nodes = 100'000;

/// (label, label, distance) for each ordered pair of distinct, connected nodes.
PatternCounts count_paths(const AdjacencyLists& graph, const Run& run) {
    std::vector<Pattern> as_end;
    for (const Index label : graph.node_labels) {
        as_end.push_back(Pattern::of_label(label));
    }
    PatternNumbers places(run, sizeof(PatternCounts::value_type));
    PatternCounts counts;
    Indices distances(graph.nodes(), -1);
    Indices queue;
    for (Index start = 0; start < graph.nodes(); ++start) {
        if (start % 64 == 63) {
            run.check();
        }
        const Pattern from = as_end[start].scrambled(1);
        queue.assign(1, start);
        distances[start] = 0;
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const Index node = queue[next];
            for (Index k = graph.starts[node]; k < graph.starts[node + 1]; ++k) {
                if (const Index other = graph.neighbours[k]; distances[other] < 0) {
                    distances[other] = distances[node] + 1;
                    queue.push_back(other);
                    const Pattern path = (from + as_end[other]).scrambled(distances[other]);
                    if (const Index place = places.add(path); place < std::ssize(counts)) {
                        ++counts[place].second;
                    } else {
                        counts.emplace_back(path, 1);
                    }
                }
            }
        }
        for (const Index node : queue) {
            distances[node] = -1;
        }
    }
    return counts;
}

} // namespace

const KernelType& types::shortest_path() {
    static const KernelType type{
        .name = "shortest_path",
        .formula = "on graphs: the pairs of shortest paths with the same length and end labels",
        .domain = Domain::graphs,
        .build =
            [](KernelNode& k, const Builder& x) {
                return counted_patterns(x, k.type->name, "paths", most_searched_nodes, count_paths)
                    .dot();
            },
    };
    return type;
}

} // namespace detail

Kernel shortest_path() { return make_kernel(detail::types::shortest_path(), {}); }

} // namespace mercer
