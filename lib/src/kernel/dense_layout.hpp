#pragma once

#include <mercer/detail/gram/tiler.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {

/// Gives the numbers of sample i of a pack: where they are already, or in `room`.
using RowFinder = std::function<const void*(Index i, void* room)>;

/// `count` samples of `width` numbers, as that side of `simd::dense_pairs` reads them.
Buffer lay_out(Index count, Index width, Side side, Precision precision, const RowFinder& find);

/// A record of 32-bit words for each sample, from which packs are made by copying.
class StagedRows : public Pack {
public:
    /// `write(i, record)` is called concurrently.
    StagedRows(Index count, Index words, const Run& run,
               const std::function<void(Index, void*)>& write);

    const void* operator[](Index i) const { return records_.values().slice(i * words_, 0).data; }

private:
    Index words_;
    Buffer records_;
};

/// The largest of `measure(row)`, which is called concurrently; 0 if there are no rows.
double largest_over_rows(const Vectors& x, const Run& run,
                         const std::function<double(const Row&)>& measure);

} // namespace mercer::detail
