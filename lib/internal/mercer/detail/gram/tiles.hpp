#pragma once

#include <mercer/detail/gram/tiler.hpp>
#include <mercer/detail/run/run.hpp>

namespace mercer::detail {

/// The run of a call that computes the tiles of `tiler`, with `needs` and their workspace claimed.
Run start_run(const Control& control, const Tiler& tiler, std::string_view purpose,
              Needs needs = {});

/// A list of samples, cut into the packs of one side of a matrix.
class Strip {
public:
    /// Packs each piece when it is needed. `tiler` must outlive the Strip.
    Strip(const Tiler& tiler, Indices samples, Side side, Precision precision,
          Index longest_piece = std::numeric_limits<Index>::max());

    /// Packs every piece now, and keeps them.
    void keep(const Run& run);
    /// The memory that `keep` takes.
    Index bytes() const;

    const Tiler& tiler() const { return *tiler_; }
    const Indices& samples() const { return samples_; }
    Precision precision() const { return precision_; }
    Index size() const { return std::ssize(samples_); }
    /// The samples in each piece but the last.
    Index step() const { return step_; }
    Index pieces() const { return divide_up(size(), step_); }
    Index first(Index piece) const { return piece * step_; }
    Index count(Index piece) const { return std::min(step_, size() - first(piece)); }
    std::shared_ptr<const Pack> pack(Index piece) const;

private:
    const Tiler* tiler_;
    Indices samples_;
    Side side_;
    Precision precision_;
    Index step_;
    std::vector<std::shared_ptr<const Pack>> kept_;
};

/// Computed entries, placed by their positions in the lists of rows and columns.
struct Tile {
    Index first_row, rows, first_column, columns;
    Values values;

    Index stride() const { return tile_stride(columns); }
    Values row(Index r) const { return values.slice(r * stride(), columns); }
};

using TileUser = std::function<void(const Tile&)>;

/// Computes one tile on the calling thread, from the packs of two pieces, and hands it to `use`.
void use_tile(const Strip& rows, Index row_piece, const Pack& row_pack, const Strip& columns,
              Index column_piece, const Pack& column_pack, const TileUser& use);

/// Hands every tile to `use`. Tiles with the same columns come in order on one thread, so sums
/// down the columns need no lock and do not depend on the number of threads.
void for_each_packed_tile(const Strip& rows, const Strip& columns, const Run& run,
                          const TileUser& use);

/// The same for rows of `tiler` that are not packed yet. They are packed a bounded batch at a time.
/// If the run has a device, it computes the tiles, and each may span many pieces.
void for_each_tile(const Tiler& tiler, IndexSpan rows, const Strip& columns, const Run& run,
                   const TileUser& use);

/// result(i, j) = k(a's sample of_a[i], b's sample of_b[j]), for two Tilers of one Program.
void fill_entries(const Tiler& a, IndexSpan of_a, const Tiler& b, IndexSpan of_b,
                  arma::Mat<double>& result, const Run& run);

/// out[c] += Σᵣ coefficients[r] · K(rows[r], c), without storing K.
void add_combination(IndexSpan rows, std::span<const double> coefficients, const Strip& columns,
                     std::span<double> out, const Run& run);

} // namespace mercer::detail
