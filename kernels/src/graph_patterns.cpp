#include "graph_patterns.hpp"
#include "pattern_numbers.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/structured.hpp>
#include <mercer/detail/vectors.hpp>

namespace mercer::detail {
namespace {

/// The graphs whose patterns are held at a time.
constexpr Index graph_batch = 256;

void require_graphs(const Samples& samples, std::string_view kernel, Index largest) {
    if (samples.kind() != Samples::Kind::graphs) {
        fail("the samples are {}, but {} needs graphs", describe(samples.kind()), kernel);
    }
    for (Index i = 0; i < samples.size(); ++i) {
        if (const Index nodes = item_at<GraphRows>(samples, i).nodes(); nodes > largest) {
            fail("graph {} (numbered from 0) has {} nodes, but {} takes at most {}", i, nodes,
                 kernel, largest);
        }
    }
}

/// Hands `use` what `make` gives for each graph, in order. `make` is called concurrently.
template <typename Make, typename Use>
void for_each_graph(const Samples& samples, const Run& run, const Make& make, const Use& use) {
    for (Index first = 0; first < samples.size(); first += graph_batch) {
        std::vector<std::invoke_result_t<Make, const AdjacencyLists&>> made(
            std::min(graph_batch, samples.size() - first));
        run.parallel(std::ssize(made), 1e4, [&](Index k) {
            run.check();
            made[k] = make(item_at<GraphRows>(samples, first + k));
        });
        std::ranges::for_each(made, use);
    }
}

/// Calls `visit(pattern, count)` for each, once `numbers` has had time to fetch it.
template <typename Visit>
void for_each_pattern(const PatternCounts& counts, const PatternNumbers& numbers,
                      const Visit& visit) {
    constexpr std::size_t lead = 16;
    for (std::size_t k = 0; k < counts.size() + lead; ++k) {
        if (k < counts.size()) {
            numbers.prefetch(counts[k].first);
        }
        if (k >= lead) {
            visit(counts[k - lead].first, counts[k - lead].second);
        }
    }
}

/// Rising columns, each with its count.
std::vector<std::pair<Index, double>> to_columns(const PatternCounts& counts,
                                                 const PatternNumbers& known) {
    PatternNumbers unknown;
    std::vector<std::pair<Index, double>> entries;
    entries.reserve(counts.size());
    for_each_pattern(counts, known, [&](Pattern pattern, double count) {
        const Index column = known.find(pattern);
        entries.emplace_back(column >= 0 ? column : known.size() + unknown.add(pattern), count);
    });
    std::ranges::sort(entries, {}, &std::pair<Index, double>::first);
    for (std::size_t k = 1; k < entries.size(); ++k) {
        if (entries[k].first == entries[k - 1].first) {
            entries[k].second += std::exchange(entries[k - 1].second, 0);
        }
    }
    std::erase_if(entries, [](const auto& entry) { return entry.second == 0; });
    return entries;
}

} // namespace

Builder counted_patterns(const Builder& x, std::string_view kernel, const std::string& key,
                         Index largest, const PatternFinder& find) {
    require_graphs(x.samples(), kernel, largest);
    const auto known = std::make_shared<PatternNumbers>();
    for_each_graph(
        x.samples(), x.run(), [&](const AdjacencyLists& graph) { return find(graph, x.run()); },
        [&](const PatternCounts& counts) {
            for_each_pattern(counts, *known, [&](Pattern pattern, double) { known->add(pattern); });
        });
    return x.mapped(key, [=](const Samples& samples, const Run& run) {
        require_graphs(samples, kernel, largest);
        SparseBuilder result(std::max<Index>(known->size(), 1));
        for_each_graph(
            samples, run,
            [&](const AdjacencyLists& graph) { return to_columns(find(graph, run), *known); },
            [&](const auto& entries) {
                for (const auto& [column, count] : entries) {
                    result.add(column, count);
                }
                result.end_row();
            });
        return result.finish();
    });
}

} // namespace mercer::detail
