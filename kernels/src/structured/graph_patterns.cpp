#include "structured/graph_patterns.hpp"
#include "structured/pattern_numbers.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

/// The most graphs whose patterns are held at a time.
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

/// Hands `use` the vector that `make` gives for each graph, in order. `make` is called
/// concurrently. How many patterns there are shows only as they are counted, so a refusal for want
/// of memory comes when the budget is full, and estimates the rest.
template <typename Make, typename Use>
void for_each_graph(const Samples& samples, const Run& run, const Make& make, const Use& use) {
    using Made = std::invoke_result_t<Make, const AdjacencyLists&>;
    const auto bytes_of = [](const Made& made) {
        return static_cast<Index>(made.capacity() * sizeof(made[0]));
    };
    Index done = 0;
    Index largest_bytes = 0;
    try {
        while (done < samples.size()) {
            const Index affordable = done > 0 ? run.batch_bytes() / (largest_bytes + 1) : 0;
            const Index count = std::min(std::max(std::min(affordable, graph_batch), run.threads()),
                                         samples.size() - done);
            std::vector<Made> made(count);
            std::vector<Reservation> rooms(count);
            run.parallel(count, 1e5, [&, first = done](Index k) {
                run.check();
                made[k] = make(item_at<GraphRows>(samples, first + k));
                rooms[k] = run.reserve(static_cast<double>(bytes_of(made[k])), "counting");
            });
            for (const Made& own : made) {
                largest_bytes = std::max(largest_bytes, bytes_of(own));
                use(own);
                ++done;
            }
        }
    } catch (const OverBudget&) {
        fail<OverBudget>("the memory budget is full with the patterns of {} of the {} graphs: give "
                         "it {} times as much or more, or use fewer rounds or labels",
                         done + 1, samples.size(), 2 * divide_up(samples.size(), done + 1));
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
                                                 const PatternNumbers& known, const Run& run) {
    const Reservation room = run.reserve(40 * static_cast<double>(counts.size()), "counting");
    PatternNumbers unknown(run);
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
    // A fit ends by making a model with a table and counts of its own, so there must be room for
    // two.
    const auto known = std::make_shared<PatternNumbers>(x.run(), PatternNumbers::slot_bytes);
    for_each_graph(
        x.samples(), x.run(), [&](const AdjacencyLists& graph) { return find(graph, x.run()); },
        [&](const PatternCounts& counts) {
            for_each_pattern(counts, *known, [&](Pattern pattern, double) { known->add(pattern); });
        });
    return x.mapped(key, [=](const Samples& samples, const Run& run) {
        require_graphs(samples, kernel, largest);
        SparseBuilder result(std::max<Index>(known->size(), 1));
        // Each entry is a number and its column, twice, in arrays that grow by doubling.
        constexpr double entry_bytes = 36;
        Reservation room;
        double stored = 0;
        for_each_graph(
            samples, run,
            [&](const AdjacencyLists& graph) { return to_columns(find(graph, run), *known, run); },
            [&](const auto& entries) {
                stored += static_cast<double>(entries.size());
                room = {};
                room = run.reserve(entry_bytes * stored, "counting");
                for (const auto& [column, count] : entries) {
                    result.add(column, count);
                }
                result.end_row();
            });
        return result.finish();
    });
}

} // namespace mercer::detail
