#pragma once

#include "simd/pairs.hpp"

#include <mercer/detail/samples/vectors.hpp>

#include <cmath>
#include <mutex>

namespace mercer::detail {

/// What a kernel asks of one pairing.
struct Wanted {
    Pairing pairing = Pairing::product;
    bool overlap = false;
    bool distance = false;
};

/// The sources that give what is wanted, the overlap first: one for both where that costs no
/// accuracy. The layout follows the reference's density, however it is stored.
std::vector<std::shared_ptr<const Source>> make_vector_sources(const Samples& reference,
                                                               Wanted wanted, const Run& run);

/// The pairing's distance, from the entries' differences.
double direct_distance(Pairing pairing, const Row& a, const Row& b);

/// o(x, x) for one entry.
inline double self_term(Pairing pairing, double x) {
    return pairing == Pairing::product ? x * x : std::abs(x);
}

/// What the dense and sparse layouts share: self-overlaps, error bounds, and the direct
/// recomputation of distances that cancel.
class VectorSource : public Source {
public:
    Index outputs() const final { return wanted_.overlap && wanted_.distance ? 2 : 1; }
    Bound bound(Index output) const final;
    void mark_unbounded(const Pack& pack, std::span<std::uint8_t> flags) const final;
    void fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const final;
    double self(const Samples& samples, Index i, Index output) const final;

protected:
    struct VectorPack : Pack {
        VectorPack(const Samples& all, IndexSpan positions, Precision precision);

        Index size() const { return std::ssize(which); }
        Row original(Index i) const { return samples[which[i]]; }
        std::vector<Row> originals() const { return gather(samples, which); }

        /// A 64-bit hash of each original. They are computed when they are first asked for.
        const std::vector<std::uint64_t>& hashes() const;

        Vectors samples;
        Indices which;
        Buffer selves;

    private:
        mutable std::once_flag has_hashes_;
        mutable std::vector<std::uint64_t> hashes_;
    };

    explicit VectorSource(Wanted wanted) : wanted_(wanted) {}
    Pairing pairing() const { return wanted_.pairing; }
    /// What a row's features from `width` on add to its self-overlap.
    double self_beyond(const Row& row, Index width) const {
        double sum = 0;
        for (Index k = row.size() - 1; k >= 0 && row.column(k) >= width; --k) {
            sum += self_term(pairing(), row.values[k]);
        }
        return sum;
    }
    virtual void compute(const VectorPack& rows, const VectorPack& columns,
                         const simd::PairTile& tile) const = 0;

    /// Over the reference samples, as packed.
    double largest_self_ = 0;
    Index most_terms_ = 0;

private:
    bool is_overlap(Index output) const { return wanted_.overlap && output == 0; }

    Wanted wanted_;
};

/// `origin`, one number a feature, is subtracted from every sample.
std::shared_ptr<const Source> make_dense_source(const Vectors& reference, Wanted wanted,
                                                std::vector<double> origin, const Run& run);
std::shared_ptr<const Source> make_sparse_source(const Vectors& reference, Wanted wanted);
/// For sparse rows so long that packing them would take much memory. It reads them where they are.
std::shared_ptr<const Source> make_long_row_source(const Vectors& reference, Wanted wanted);

// Quick sources of the product pairing, for samples of a special form. Each function gives null
// unless all the reference has that form, and the source's `pack` gives null for samples that do
// not. `origin` is as for a dense source, and may be moved unless the overlap is wanted.

/// Many of the features take two values, as one-hot columns do, whatever their scales.
std::shared_ptr<const Source> make_indicator_source(const Vectors& reference, Wanted wanted,
                                                    const std::vector<double>& origin,
                                                    const Run& run);
/// All the features are small multiples of a common step, as pixels and counts are.
std::shared_ptr<const Source> make_lattice_source(const Vectors& reference, Wanted wanted,
                                                  const std::vector<double>& origin,
                                                  const Run& run);
/// The reference is stored as bits. This one serves every pairing.
std::shared_ptr<const Source> make_bit_source(const Samples& reference, Wanted wanted);

/// `quick` for the tiles whose samples it can pack, and `general` for the others.
std::shared_ptr<const Source> with_fallback(std::shared_ptr<const Source> quick,
                                            std::shared_ptr<const Source> general);

/// A tile of sparse rows of any length, from a bounded workspace. There are at most
/// `simd::table_width` columns.
void pairs_by_bands(const simd::PairTile& tile, std::span<const Row> rows,
                    std::span<const Row> columns);
inline constexpr Index band_workspace = 700'000;

} // namespace mercer::detail
