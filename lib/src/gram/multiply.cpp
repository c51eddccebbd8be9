// K·V from the tiles of one triangle. Each tile off the diagonal is used twice: as it is, for its
// columns, and transposed, for its rows. Rows are taken a band at a time, and a band meets every
// later piece of columns. A piece belongs to one lane, so only the band's sums are held by each.

#include "device/matrix.hpp"
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {

namespace {

/// Below this many vectors, padding them to a register block would waste more than it saves.
constexpr Index least_blocked = 4;
/// Columns are packed again for each band, which costs next to nothing with this many rows.
constexpr Index tallest_band = 6144;

Index padded_count(Index vectors) {
    return vectors >= least_blocked ? round_up(vectors, simd::product_padding) : vectors;
}

/// What a band takes for each of its rows, besides the pack.
Index band_row_bytes(Index vectors, const Run& run) {
    return 8 * (vectors + run.lanes() * padded_count(vectors));
}

class SymmetricProduct {
public:
    SymmetricProduct(const GramNode& gram, const arma::mat& v, Precision precision, const Run& run)
        : gram_(gram), v_(v), precision_(precision), run_(run), count_(columns_of(v)),
          width_(padded_count(count_)),
          square_(std::lcm(gram.traits().rows, gram.traits().columns)),
          scales_(count_, arma::fill::ones), result_(arma::size(v), arma::fill::zeros) {
        if (precision == Precision::f32) {
            // Near the top of float's range, no product with a tiny entry is subnormal and slow.
            const double top = 0x1p100 / std::max(gram.bound().magnitude, 1.0);
            scales_ = top / arma::clamp(arma::max(arma::abs(v)), 1e-250, arma::datum::inf);
        }
    }

    arma::mat compute() && {
        const Index row_bytes =
            gram_.traits().pack_size * bytes_of(precision_) + band_row_bytes(count_, run_);
        const Index bytes = std::clamp<Index>(run_.memory() / 2, run_.batch_bytes(), 64 << 20);
        const Index band = round_up(std::clamp<Index>(bytes / row_bytes, 1, tallest_band), square_);
        for (Index first = 0; first < gram_.size(); first += band) {
            add_band(first, std::min(band, gram_.size() - first));
        }
        result_.each_row() /= scales_;
        return std::move(result_);
    }

private:
    /// Some rows of V, scaled, with entry (i, o) at i·by_sample + o·by_vector and zeros elsewhere.
    void copy_rows(Index first, Index count, Values out, Index by_sample, Index by_vector) const {
        out.zero();
        out.visit([&]<typename T>(T* entries) {
            for (Index o = 0; o < count_; ++o) {
                for (Index i = 0; i < count; ++i) {
                    entries[i * by_sample + o * by_vector] =
                        static_cast<T>(v_.at(first + i, o) * scales_[o]);
                }
            }
        });
    }

    void add_band(Index first, Index height) {
        Strip rows(gram_, sequence(height, first), Side::rows, precision_);
        rows.keep(run_);
        const Strip columns(gram_, sequence(gram_.size() - first, first), Side::columns,
                            precision_);
        const Buffer at_rows(height * count_, precision_);
        copy_rows(first, height, at_rows.values(), 1, height);

        // The last pieces go first, since those within the band meet fewer rows the earlier they
        // are.
        const Index lanes = std::min(run_.lanes(), columns.pieces());
        std::vector<arma::mat> row_sums(lanes);
        const double cycles =
            gram_.traits().cycles * static_cast<double>(height * columns.count(0));
        run_.deal(columns.pieces(), lanes, cycles / 2, [&](Index lane, Index turn) {
            if (turn == lane) {
                row_sums[lane].zeros(width_, height);
            }
            add_piece(rows, at_rows.values(), columns, columns.pieces() - 1 - turn, row_sums[lane]);
        });
        run_.parallel(count_, static_cast<double>(height * lanes), [&](Index o) {
            for (const arma::mat& sums : row_sums) {
                result_.col(o).subvec(first, first + height - 1) += sums.row(o).t();
            }
        });
    }

    void add_piece(const Strip& rows, Values at_rows, const Strip& columns, Index piece,
                   arma::mat& row_sums) {
        const Index first = columns.samples()[columns.first(piece)];
        const Index stride = tile_stride(columns.count(piece));
        const bool is_blocked = count_ >= least_blocked;
        const Scratch at_columns(stride * width_, precision_);
        copy_rows(first, columns.count(piece), at_columns.values(), is_blocked ? width_ : 1,
                  is_blocked ? 1 : stride);
        const Scratch scratch(stride * count_, Precision::f64);
        scratch.values().zero();
        auto* const column_sums = scratch.values().as<double>();

        // Tiles in a square on the diagonal are all computed, and each is used once.
        const Index square_start = columns.first(piece) / square_ * square_;
        const TileUser use = [&](const Tile& tile) {
            simd::multiply_add({count_, tile.rows, stride, at_rows.slice(tile.first_row, 0).data,
                                rows.size(), tile.values.data, stride, column_sums, stride,
                                precision_});
            if (tile.first_row >= square_start) {
                return;
            }
            double* const sums = row_sums.colptr(tile.first_row);
            if (is_blocked) {
                simd::multiply_add({tile.rows, tile.columns, width_, tile.values.data, stride,
                                    at_columns.values().data, width_, sums, width_, precision_});
                return;
            }
            for (Index o = 0; o < count_; ++o) {
                simd::add_row_dots(tile.values, stride, tile.rows,
                                   at_columns.values().slice(o * stride, stride), sums + o, width_);
            }
        };
        const auto pack = columns.pack(piece);
        for (Index r = 0; r < rows.pieces() && rows.first(r) < square_start + square_; ++r) {
            run_.check();
            use_tile(rows, r, *rows.pack(r), columns, piece, *pack, use);
        }
        for (Index o = 0; o < count_; ++o) {
            double* const target = &result_.at(first, o);
            std::transform(target, target + columns.count(piece), column_sums + o * stride, target,
                           std::plus());
        }
    }

    const GramNode& gram_;
    const arma::mat& v_;
    Precision precision_;
    const Run& run_;
    Index count_;
    Index width_;
    Index square_;
    arma::rowvec scales_; ///< By which each vector is multiplied meanwhile.
    arma::mat result_;
};

} // namespace

Index product_bytes(Index size, Index vectors, const Run& run) {
    return std::min(size, tallest_band) * band_row_bytes(vectors, run);
}

arma::mat GramNode::multiply(const arma::mat& v, Precision precision, const Run& run) const {
    if (is_offloaded(*this, run)) {
        const Indices all = sequence(size());
        return DeviceMatrix(*this, all, *this, all, precision, run).times(v);
    }
    return v.is_empty() ? v : SymmetricProduct(*this, v, precision, run).compute();
}

} // namespace mercer::detail
