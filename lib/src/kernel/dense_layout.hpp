#pragma once

#include "simd/pairs.hpp"

#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {

/// Gives the numbers of sample i of a pack: where they are already, or in `room`.
using RowFinder = std::function<const void*(Index i, void* room)>;

/// `count` samples of `width` numbers, as that side of `simd::dense_pairs` reads them.
Buffer lay_out(Index count, Index width, Side side, Precision precision, const RowFinder& find);

/// A record of 32-bit words for each sample, from which packs are made by copying.
class StagedRows : public Staged {
public:
    /// `write(i, record)` is called concurrently.
    StagedRows(Index count, Index words, const Run& run,
               const std::function<void(Index, void*)>& write);

    const void* operator[](Index i) const { return records_.values().slice(i * words_, 0).data; }

private:
    Index words_;
    Buffer records_;
};

/// The dense features of a pack: numbers in its precision, or 16-bit multiples of a step each.
struct DenseOperand {
    Buffer entries;
    Buffer steps = {}; ///< Empty unless the samples are rounded.
};
/// Computes a tile from two such, which have `width` features.
void multiply_operands(const simd::PairTile& tile, const DenseOperand& rows,
                       const DenseOperand& columns, Index width);

/// Staged samples for float tiles: `width` dense features, and a few words that are the source's
/// own. Where it makes products quicker, each sample is rounded to multiples of a step that is
/// about 1/46,000 of its length, or 1/32,767 of its largest feature.
class StagedVectors final : public StagedRows {
public:
    /// Writes the features and the words of sample i, and returns its self-overlap.
    using Reader = std::function<double(Index i, double* features, std::uint32_t* own_words)>;
    StagedVectors(Index count, Index width, Index own_words, Pairing pairing, const Run& run,
                  const Reader& read);

    bool is_rounded() const override { return is_rounded_; }
    const std::uint32_t* own_words(Index i) const;
    /// Also writes each sample's self-overlap.
    DenseOperand pack(IndexSpan which, Side side, float* selves) const;

private:
    bool is_rounded_;
    Index depth_; ///< The words that the features take.
};

/// The largest of `measure(row)`, which is called concurrently; 0 if there are no rows.
double largest_over_rows(const Vectors& x, const Run& run,
                         const std::function<double(const Row&)>& measure);

} // namespace mercer::detail
