#pragma once

#include "support/support.hpp"

namespace mercer::test {

/// Up to `most` nodes with three labels, some lone and some with loops, and edges with two labels.
inline LabelledGraph random_graph(Random& random, Index most, double density = 0.25) {
    LabelledGraph graph{.nodes = random.whole(0, most)};
    for (Index a = 0; a < graph.nodes; ++a) {
        graph.node_labels.push_back(random.whole(-1, 1));
        for (Index b = 0; b <= a; ++b) {
            if (random.uniform() < (a == b ? 0.03 : density)) {
                graph.edges.emplace_back(a, b);
                graph.edge_labels.push_back(random.whole(0, 1));
            }
        }
    }
    return graph;
}

/// k(aᵢ, bⱼ), one pair at a time.
template <typename Item, typename Pair>
arma::mat by_items(const std::vector<Item>& a, const std::vector<Item>& b, const Pair& k) {
    arma::mat result(a.size(), b.size());
    for (arma::uword at = 0; at < result.n_elem; ++at) {
        result[at] = k(a[at % a.size()], b[at / a.size()]);
    }
    return result;
}

} // namespace mercer::test
