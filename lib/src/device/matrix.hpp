#pragma once

#include "device/samples.hpp"

#include <mercer/detail/device/offload.hpp>
#include <mercer/detail/gradient/pair_weights.hpp>
#include <mercer/detail/gram/coefficients.hpp>

namespace mercer::detail {

/// The kernel's values between some samples of two Tilers, on the run's device. It is never held:
/// each operation computes it a block at a time, in blocks that fit the device's memory and take
/// well under a second. Its rows lie side by side, as the columns of the host's tiles do.
class DeviceMatrix {
public:
    /// Both Tilers must be `is_offloaded`, and they and the run must outlive it.
    DeviceMatrix(const Tiler& a, IndexSpan rows, const Tiler& b, IndexSpan columns,
                 Precision precision, const Run& run);

    /// Gets the results for some adjacent rows, in order: number o of row `first + i` is
    /// `values[o·stride + i]`. The padding is finite if the rest is.
    using Sink = std::function<void(Index first, Index count, double* values, Index stride)>;

    /// K·V
    void multiply(const arma::mat& v, const Sink& sink);
    void multiply(const Coefficients& v, const Sink& sink);
    arma::mat times(const arma::mat& v);
    arma::mat times(const Coefficients& v);

    /// Brings the entries to the host, as tiles of any size whose columns are this matrix's rows.
    void for_each_tile(const TileUser& use);

    /// Σᵢⱼ Kᵢⱼ·Lᵢⱼ, for another matrix of this shape. Both are in double.
    double inner_product(DeviceMatrix& other);

    /// Gives each row Σⱼ Wᵢⱼ·term(i, j) for each term, in double. The last terms are the
    /// derivatives in `quantities`. For each of those that is of a pair, in order, the row's slopes
    /// in that quantity's features follow.
    void weigh(const std::vector<Term>& terms, IndexSpan quantities, const PairWeights& weights,
               const Sink& sink);

    struct Block {
        Index first_row, rows, first_column, columns;
        bool is_last; ///< Of those with these rows.
        DeviceMemory x, z, tables = {};

        Index stride() const { return tile_stride(rows); }
        Index plane() const { return stride() * columns; }
        Index groups() const { return divide_up(stride(), Device::items); }
        bool is_first() const { return first_column == 0; }
    };

    /// What an operation needs besides records and tables, from which its blocks get their shape.
    struct Work {
        Index planes = 0;             ///< On the device, each with a number for every entry.
        bool crosses = false;         ///< Whether a plane is also on the host.
        Index row_numbers = 1;        ///< For each row, on the device and on the host.
        Index column_numbers = 1;     ///< Likewise.
        Index device_row_numbers = 0; ///< For each row, on the device alone.
        double repeats = 1;           ///< How many entries' worth of arithmetic each takes.
    };

    /// Hands `use` each block with its entries, which stay on the device.
    void for_each_stored(Work work,
                         const std::function<void(const Block&, const DeviceMemory&)>& use);

private:
    struct Shape {
        Index rows, columns;
    };
    /// An entry of `sweep.cl` for some terms, with its numbers on the device.
    struct Sweep {
        std::string source;
        DeviceMemory numbers;
        Index sums;
    };
    struct SparseBand;

    Index row_count() const { return std::ssize(rows_.places); }
    Index column_count() const { return std::ssize(columns_.places); }
    const Program& program() const { return rows_.kernel->program(); }
    const RecordLayout& layout() const { return samples_->layout(); }

    Shape shape_for(const Work& work) const;
    /// Blocks come in the order of their rows, and then of their columns.
    void for_each_block(Shape shape, const std::function<void(const Block&)>& use);
    Block block_at(Shape shape, Index first_row, Index first_column);
    void fill_tables(Block& block) const;

    Sweep make_sweep(const std::vector<Term>& terms, std::string_view mode, Index sums,
                     Index kept = 0) const;
    /// Runs it on a block. Its sums start at number `first` of `totals`, and join those of earlier
    /// blocks with the same rows.
    void launch(const Sweep& sweep, const Block& block, const DeviceMemory& input,
                const DeviceMemory& output, const DeviceMemory& totals, Index first = 0) const;
    /// Brings `count` numbers for each of the block's rows to the host.
    arma::mat download(const DeviceMemory& totals, const Block& block, Index count) const;
    /// Throws the Program's error for values in double that no bound covers, if they overflow.
    void check_finite(Values values) const;

    std::vector<SparseBand> cut(const Coefficients& v, Index width, double scale) const;
    DeviceMemory weights_of(const PairWeights& weights, const Block& block) const;

    Selection rows_, columns_;
    Precision precision_;
    const Run& run_;
    DeviceSession& session_;
    std::shared_ptr<DeviceSamples> samples_;
    Block last_ = {}; ///< Its records serve the next block, if they can.
};

} // namespace mercer::detail
