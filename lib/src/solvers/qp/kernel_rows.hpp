#pragma once

#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail::qp {

/// The Gram matrix of some samples, as the solver reads it. Rows of a cheap kernel are recomputed
/// and never stored; rows of a costly one are cached. All positions are in its own samples.
class KernelRows {
public:
    /// `cache` is memory for rows, and may be empty. Packed samples may take `run.memory()`.
    KernelRows(const GramNode& gram, Indices samples, Precision precision, Values cache, Run run);
    /// For the samples at `positions`, in the memory that this one leaves. It copies from the rows
    /// cached here, so this one must not be used while it lives.
    KernelRows select(Indices positions) const;
    /// The same in double precision, with an empty cache.
    KernelRows in_double() const;
    /// Frees the packed samples, until they are next needed.
    void release();

    /// The longest row that is cheaper to cache than to compute again.
    static Index longest_cached(const GramNode& gram, const Run& run);

    const Indices& samples() const { return columns_.samples(); }
    Precision precision() const { return columns_.precision(); }
    bool is_cached() const { return capacity_ > 0; }
    /// Some entries of a cached row. It is good until the next `combine`.
    struct Excerpt {
        Values row;
        std::shared_ptr<const Indices> columns;

        void copy_to(Values target) const;
    };
    /// Writes the square block at `positions`, with rows `stride` apart. Since a solver uses few of
    /// them, short cached rows are not written but returned, by position; the rest have no columns.
    std::vector<Excerpt> block(IndexSpan positions, Values out, Index stride) const;
    /// out += Σₖ amounts[k] · row positions[k].
    void combine(IndexSpan positions, std::span<const double> amounts, std::span<double> out);

private:
    /// A row that is wanted, and where it goes.
    struct Request {
        Index position; ///< In the cache that is being asked.
        Index sample;   ///< In the Gram.
        Values target;
        Excerpt* instead = nullptr; ///< If given, it may be set instead of the target.
    };

    /// Serves what it can from this cache and those above it, and leaves the rest in `requests`.
    void copy_cached(std::vector<Request>& requests, Indices columns) const;
    void copy_from_parent(std::vector<Request>& requests, IndexSpan columns) const;
    void compute(const std::vector<Request>& requests, const Strip& columns) const;
    void add_cached(IndexSpan positions, std::span<const double> amounts, std::span<double> out);
    /// Gives each a slot, evicting the rows that were used longest ago.
    void claim_slots(IndexSpan positions);
    Values row_in(Index slot) const { return cache_.slice(slot * stride_, columns_.size()); }
    const Strip& packed_columns();

    const GramNode* gram_;
    Run run_;
    Strip columns_;
    bool keeps_columns_;
    bool has_packed_ = false;
    const KernelRows* parent_ = nullptr;
    Indices in_parent_;

    Values cache_;
    Index stride_;
    Index capacity_;
    std::vector<std::int32_t> slots_; ///< By position; -1 if not cached.
    Indices owners_;                  ///< By slot.
    Indices last_used_;               ///< By slot.
    Index clock_ = 0;
};

} // namespace mercer::detail::qp
