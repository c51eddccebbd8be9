#include "structured/term_counts.hpp"

#include "structured/symbols.hpp"

#include <mercer/detail/samples/vectors.hpp>

#include <map>
#include <unordered_map>

namespace mercer::detail {
namespace {

using Vocabulary = std::unordered_map<std::u32string, Index>;

/// Each string as the sparse vector of its terms' counts. Terms that the reference samples lack get
/// columns past theirs, since they still count in a string's own value.
Samples count_terms(const Samples& samples, const TermFinder& find, const Vocabulary& known,
                    const Run& run) {
    SparseBuilder result(std::ssize(known));
    for (Index i = 0; i < samples.size(); ++i) {
        run.check();
        Vocabulary unknown;
        std::map<Index, double> counts;
        find(symbols_of(samples, i), [&](const std::u32string& term) {
            const auto found = known.find(term);
            ++counts[found != known.end()
                         ? found->second
                         : unknown.try_emplace(term, known.size() + unknown.size()).first->second];
        });
        for (const auto& [column, times] : counts) {
            result.add(column, times);
        }
        result.end_row();
    }
    return result.finish();
}

} // namespace

Term shared_terms(const Builder& x, const std::string& key, const TermFinder& find) {
    const auto known = std::make_shared<Vocabulary>();
    for (Index i = 0; i < x.samples().size(); ++i) {
        x.run().check();
        find(symbols_of(x.samples(), i),
             [&](const std::u32string& term) { known->try_emplace(term, known->size()); });
    }
    const auto count = [=](const Samples& samples, const Run& run) {
        return count_terms(samples, find, *known, run);
    };
    return x.mapped(key, count).dot();
}

} // namespace mercer::detail
