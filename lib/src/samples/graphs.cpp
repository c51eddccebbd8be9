#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>

#include <algorithm>
#include <numeric>

namespace mercer {
namespace detail {
namespace {

void require_labels(const Indices& labels, Index count, std::string_view what) {
    if (!labels.empty() && std::ssize(labels) != count) {
        fail("there are {0} {1} labels for {2} {1}s, but each needs one", labels.size(), what,
             count);
    }
}

} // namespace

AdjacencyLists to_lists(const LabelledGraph& graph) {
    if (graph.nodes < 0 || graph.nodes > most_nodes) {
        fail("there are {} nodes, but the number must be from 0 to {}", graph.nodes, most_nodes);
    }
    require_labels(graph.node_labels, graph.nodes, "node");
    require_labels(graph.edge_labels, std::ssize(graph.edges), "edge");
    // Each edge is an arc from either end, and each node's arcs go to a range of their own.
    Indices ends(graph.nodes + 1);
    for (const auto& [a, b] : graph.edges) {
        if (std::min(a, b) < 0 || std::max(a, b) >= graph.nodes) {
            fail("an edge joins nodes {} and {}, but there are {} nodes, numbered from 0", a, b,
                 graph.nodes);
        }
        ++ends[a + 1];
        ++ends[b + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<std::pair<Index, Index>> arcs(ends.back()); // the neighbour, and the label
    for (std::size_t e = 0; e < graph.edges.size(); ++e) {
        const auto [a, b] = graph.edges[e];
        const Index label = graph.edge_labels.empty() ? 0 : graph.edge_labels[e];
        arcs[ends[a]++] = {b, label};
        arcs[ends[b]++] = {a, label};
    }

    AdjacencyLists lists{Indices(graph.nodes + 1), {}, {}, graph.node_labels};
    lists.node_labels.resize(graph.nodes);
    lists.neighbours.reserve(arcs.size());
    lists.edge_labels.reserve(arcs.size());
    for (Index from = 0, first = 0; from < graph.nodes; first = ends[from++]) {
        std::sort(arcs.begin() + first, arcs.begin() + ends[from]);
        for (Index k = first; k < ends[from]; ++k) {
            const auto [to, label] = arcs[k];
            if (k == first || to != arcs[k - 1].first) {
                lists.neighbours.push_back(static_cast<std::int32_t>(to));
                lists.edge_labels.push_back(label);
            } else if (label != arcs[k - 1].second) {
                fail("the edge between nodes {} and {} (numbered from 0) has two different labels",
                     from, to);
            }
        }
        lists.starts[from + 1] = std::ssize(lists.neighbours);
    }
    lists.neighbours.shrink_to_fit();
    lists.edge_labels.shrink_to_fit();
    return lists;
}

LabelledGraph to_edges(const AdjacencyLists& graph) {
    LabelledGraph result{.nodes = graph.nodes(), .node_labels = graph.node_labels};
    for (Index node = 0; node < graph.nodes(); ++node) {
        for (Index k = graph.starts[node]; k < graph.starts[node + 1]; ++k) {
            if (node <= graph.neighbours[k]) {
                result.edges.emplace_back(node, graph.neighbours[k]);
                result.edge_labels.push_back(graph.edge_labels[k]);
            }
        }
    }
    return result;
}

} // namespace detail

Samples Samples::graphs(const std::vector<LabelledGraph>& items) {
    detail::GraphRows rows;
    for (const LabelledGraph& graph : items) {
        try {
            rows.items.push_back(detail::to_lists(graph));
        } catch (const DataError& error) {
            detail::fail("graph {} (numbered from 0): {}", rows.items.size(), error.what());
        }
    }
    return detail::make_samples(std::move(rows), std::ssize(items));
}

} // namespace mercer
