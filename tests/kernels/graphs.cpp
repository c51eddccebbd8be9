// The graph kernels against versions that spell each colour and path out.

#include "support/conformance.hpp"
#include "support/structured.hpp"

#include <mercer/detail/run/random.hpp>

#include <fmt/ranges.h>

#include <map>
#include <set>

using namespace mercer;
using namespace mercer::test;

namespace {

using Graphs = std::vector<LabelledGraph>;
using Tally = std::map<std::string, double>;

Tally spelled_colours(const LabelledGraph& graph, Index iterations, bool has_edge_labels) {
    std::vector<std::string> colours;
    for (const Index label : graph.node_labels) {
        colours.push_back(std::to_string(label));
    }
    Tally tally;
    for (Index round = 0; round <= iterations; ++round) {
        std::vector<std::multiset<std::string>> around(graph.nodes);
        for (std::size_t e = 0; e < graph.edges.size(); ++e) {
            const auto [a, b] = graph.edges[e];
            const std::string edge =
                has_edge_labels ? fmt::format("{}:", graph.edge_labels[e]) : "";
            around[a].insert(edge + colours[b]);
            if (a != b) {
                around[b].insert(edge + colours[a]);
            }
        }
        for (Index node = 0; node < graph.nodes; ++node) {
            ++tally[colours[node]];
            colours[node] = fmt::format("({}|{})", colours[node], fmt::join(around[node], ","));
        }
    }
    return tally;
}

/// By Floyd and Warshall's method.
Tally spelled_paths(const LabelledGraph& graph) {
    arma::mat distances(graph.nodes, graph.nodes, arma::fill::value(arma::datum::inf));
    for (const auto& [a, b] : graph.edges) {
        distances(a, b) = distances(b, a) = 1;
    }
    for (Index via = 0; via < graph.nodes; ++via) {
        distances = arma::min(distances, arma::repmat(distances.col(via), 1, graph.nodes) +
                                             arma::repmat(distances.row(via), graph.nodes, 1))
                        .eval();
    }
    Tally tally;
    for (Index a = 0; a < graph.nodes; ++a) {
        for (Index b = 0; b < graph.nodes; ++b) {
            if (a != b && std::isfinite(distances(a, b))) {
                ++tally[fmt::format("{} {} {}", graph.node_labels[a], graph.node_labels[b],
                                    distances(a, b))];
            }
        }
    }
    return tally;
}

struct GraphTwin {
    Kernel kernel;
    std::function<Tally(const LabelledGraph&)> tally;
    bool takes_least = false;

    arma::mat operator()(const Graphs& a, const Graphs& b) const {
        const auto tallies = [&](const Graphs& graphs) {
            std::vector<Tally> all;
            std::ranges::transform(graphs, std::back_inserter(all), tally);
            return all;
        };
        return by_items(tallies(a), tallies(b), [&](const Tally& x, const Tally& z) {
            double sum = 0;
            for (const auto& [name, count] : x) {
                const double other = z.contains(name) ? z.at(name) : 0;
                sum += takes_least ? std::min(count, other) : count * other;
            }
            return sum;
        });
    }
};

std::vector<GraphTwin> graph_twins() {
    const auto colours = [](Index iterations, bool has_edge_labels) {
        return
            [=](const LabelledGraph& g) { return spelled_colours(g, iterations, has_edge_labels); };
    };
    return {{weisfeiler_lehman(), colours(3, false)},
            {weisfeiler_lehman({.iterations = 0}), colours(0, false)},
            {weisfeiler_lehman({.iterations = 2, .edge_labels = true}), colours(2, true)},
            {wl_assignment(), colours(3, false), true},
            {wl_assignment({.iterations = 1, .edge_labels = true}), colours(1, true), true},
            {shortest_path(), spelled_paths}};
}

Graphs random_graphs(Random& random, Index count) {
    Graphs graphs(count);
    std::ranges::generate(graphs, [&] { return random_graph(random, 9); });
    return graphs;
}

LabelledGraph path_of(const std::vector<Index>& labels) {
    return {.nodes = 3, .edges = {{0, 1}, {1, 2}}, .node_labels = labels};
}

} // namespace

BOOST_AUTO_TEST_SUITE(kernels_graphs)

BOOST_AUTO_TEST_CASE(each_kernel_conforms) {
    Random random(1);
    for (const Index size : {1, 20, 270}) {
        const Graphs train = random_graphs(random, size);
        const Graphs test = random_graphs(random, 6);
        for (const GraphTwin& twin : graph_twins()) {
            check_kernel(twin.kernel, Samples::graphs(train), twin(train, train),
                         Samples::graphs(test), twin(test, train));
            // What training never saw still counts in a graph's own value.
            const arma::mat sizes =
                arma::sqrt(twin(test, test).diag() * twin(train, train).diag().t());
            BOOST_TEST(near(normalize(twin.kernel)(Samples::graphs(test), Samples::graphs(train)),
                            twin(test, train) / (sizes + 1e-300), 1e-12));
        }
    }
}

BOOST_AUTO_TEST_CASE(numbering_and_company_change_nothing) {
    Random random(2);
    const Graphs graphs = random_graphs(random, 40);
    Graphs renumbered = graphs;
    for (LabelledGraph& graph : renumbered) {
        const auto order =
            detail::Generator(graph.edges.size()).shuffled(detail::sequence(graph.nodes));
        const std::vector<Index> labels = graph.node_labels;
        for (Index node = 0; node < graph.nodes; ++node) {
            graph.node_labels[order[node]] = labels[node];
        }
        for (std::size_t e = 0, count = graph.edges.size(); e < count; ++e) { // and listed twice
            graph.edges[e] = {order[graph.edges[e].first], order[graph.edges[e].second]};
            graph.edges.emplace_back(graph.edges[e].second, graph.edges[e].first);
            graph.edge_labels.push_back(graph.edge_labels[e]);
        }
    }
    const Samples x = Samples::graphs(graphs);
    const Samples few = x.subset(detail::sequence(10));
    for (const GraphTwin& twin : graph_twins()) {
        BOOST_TEST(
            near(Gram(twin.kernel, Samples::graphs(renumbered)).matrix(), twin.kernel(x, x), 0));
        const Kernel kernel = normalize(twin.kernel);
        BOOST_TEST(near(kernel(Samples::graphs({renumbered[30]}), few), kernel(x, few).row(30), 0));
    }
}

BOOST_AUTO_TEST_CASE(hard_cases_have_their_values) {
    const Kernel wl = weisfeiler_lehman({.iterations = 1});
    const LabelledGraph triangle{3, {{0, 1}, {1, 2}, {2, 0}}, {0, 0, 1}};
    const Samples three = Samples::graphs({path_of({0, 1, 0}), triangle, path_of({0, 1, 2})});
    BOOST_TEST(near(wl(three, three), {{10, 6, 5}, {6, 10, 3}, {5, 3, 6}}, 0));
    BOOST_TEST(near(
        normalize(wl)(three.subset(std::array<Index, 1>{2}), three.subset(detail::sequence(2))),
        arma::rowvec{0.6454972, 0.3872983}, 1e-7));

    const Samples loose =
        Samples::graphs({{3, {{0, 1}}, {0, 0, 1}}, {2, {}, {0, 1}}, path_of({0, 0, 1})});
    BOOST_TEST(near(wl(loose, loose), {{10, 4, 7}, {4, 4, 3}, {7, 3, 8}}, 0));
    BOOST_TEST(near(shortest_path()(loose, loose), {{4, 0, 4}, {0, 0, 0}, {4, 0, 8}}, 0));
    BOOST_TEST(normalize(shortest_path())(loose, loose).row(1).is_zero());

    const Samples plain = Samples::graphs({path_of({}), path_of({0, 0, 0})});
    BOOST_TEST(near(wl(plain, plain), 14 * arma::ones(2, 2), 0));
}

BOOST_AUTO_TEST_CASE(bad_graphs_are_named) {
    const auto refused = [](const LabelledGraph& graph, std::string_view cause) {
        BOOST_TEST(throws([&] { Samples::graphs({{}, graph}); }, cause));
    };
    refused({2, {{0, 2}}}, "graph 1 (numbered from 0): an edge joins nodes 0 and 2");
    refused({2, {{-1, 0}}}, "an edge joins");
    refused({2, {}, {1}}, "1 node labels for 2 nodes");
    refused({2, {{0, 1}}, {}, {1, 2}}, "2 edge labels for 1 edges");
    refused({2, {{0, 1}, {1, 0}}, {}, {1, 2}}, "two different labels");
    refused({Index{1} << 40}, "from 0 to 10000000");
    BOOST_TEST(
        throws([] { Gram(shortest_path(), Samples::graphs({{100'001}})); }, "at most 100000"));
    BOOST_TEST(throws([] { Gram(wl_assignment(), points({1})); }, "wl_assignment needs graphs"));
    BOOST_TEST(throws([] { Gram(rbf(), Samples::graphs({{1}})); }, "the samples are graphs"));
    BOOST_TEST(
        throws<OptionError>([] { weisfeiler_lehman({.iterations = 1001}); }, "at most 1000"));
}

BOOST_AUTO_TEST_SUITE_END()
