#pragma once

#include "structured/graph_patterns.hpp"

namespace mercer::detail {

/// Numbers patterns from 0, as they come. A pattern is its own hash, so its place in one flat table
/// can be fetched ahead: a large set has millions of colours, and each would miss the cache.
class PatternNumbers {
public:
    static constexpr double slot_bytes = sizeof(Pattern) + sizeof(Index);

    /// It takes its memory from the budget of `run`, which must outlive each call of `add`. The
    /// caller may hold `other_bytes` for each pattern on the same account.
    explicit PatternNumbers(const Run& run, double other_bytes = 0)
        : run_(&run), other_bytes_(other_bytes) {}

    Index size() const { return size_; }

    void prefetch(Pattern pattern) const { __builtin_prefetch(&slots_[home(pattern)]); }

    /// −1 if it has none.
    Index find(Pattern pattern) const { return slots_[place(pattern)].number; }

    /// Gives it the next number, unless it has one.
    Index add(Pattern pattern) {
        Slot& slot = slots_[place(pattern)];
        if (slot.number >= 0) {
            return slot.number;
        }
        slot = {pattern, size_++};
        if (3 * size_ > 2 * std::ssize(slots_)) {
            const double bytes =
                2 * (slot_bytes + other_bytes_) * static_cast<double>(slots_.size());
            const Reservation former = std::exchange(room_, run_->reserve(bytes, "counting"));
            for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
                if (old.number >= 0) {
                    slots_[place(old.pattern)] = old;
                }
            }
        }
        return size_ - 1;
    }

private:
    struct Slot {
        Pattern pattern = {};
        Index number = -1;
    };

    std::size_t home(Pattern pattern) const { return pattern.low & (slots_.size() - 1); }

    /// The slot that holds it, or else the free one that would.
    std::size_t place(Pattern pattern) const {
        std::size_t at = home(pattern);
        while (slots_[at].number >= 0 && slots_[at].pattern != pattern) {
            at = (at + 1) & (slots_.size() - 1);
        }
        return at;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(128); ///< A power of two of them.
    Index size_ = 0;
    const Run* run_;
    double other_bytes_;
    Reservation room_;
};

} // namespace mercer::detail
