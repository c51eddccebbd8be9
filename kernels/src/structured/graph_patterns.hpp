#pragma once

#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/samples/storage.hpp>

/// What the kernels that count patterns in graphs share.
namespace mercer::detail {

/// A pattern, such as a colour or a kind of path, named by a hash of 128 bits. So a graph's
/// patterns depend on no other graph. Among a billion of them, the chance that two share a name is
/// 10⁻²¹.
struct Pattern {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    /// A sum of scrambled patterns names their multiset.
    friend Pattern operator+(Pattern a, Pattern b) { return {a.low + b.low, a.high + b.high}; }
    friend bool operator==(Pattern, Pattern) = default;

    /// One to one, and unrelated for each `salt`.
    Pattern scrambled(std::uint64_t salt) const {
        const std::uint64_t first = mixed(low + mixed(salt + 1));
        const std::uint64_t second = mixed(high ^ first);
        return {mixed(first + second), second};
    }

    static Pattern of_label(Index label) {
        return Pattern{static_cast<std::uint64_t>(label)}.scrambled(0);
    }

private:
    /// The last step of SplitMix64.
    static std::uint64_t mixed(std::uint64_t x) {
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
        x = (x ^ x >> 27) * 0x94D049BB133111EB;
        return x ^ x >> 31;
    }
};

/// A pattern may come more than once.
using PatternCounts = std::vector<std::pair<Pattern, double>>;
using PatternFinder = std::function<PatternCounts(const AdjacencyLists&, const Run&)>;

/// The builder for each graph's sparse vector of counts. `key` identifies `find`. Patterns that the
/// reference graphs lack get columns past theirs, since they still count in a graph's own value.
/// Throws DataError unless the samples are graphs of at most `largest` nodes, whose patterns fit
/// the run's budget.
Builder counted_patterns(const Builder& x, std::string_view kernel, const std::string& key,
                         Index largest, const PatternFinder& find);

} // namespace mercer::detail
