// K·V from the tiles of one triangle. Each tile off the diagonal is used twice: as it is, for its
// columns, and transposed, for its rows. Rows are taken a band at a time, and a band meets every
// later piece of columns. A piece belongs to one lane, so only the band's sums are held by each.
// Under a narrow kernel, a piece meets only those of the band's rows that are near it.

#include "device/matrix.hpp"
#include "gram/near_pairs.hpp"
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
        : gram_(gram), v_(v), precision_(precision), run_(run),
          near_(NearPairs::of(gram, precision, run)), count_(columns_of(v)),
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
    /// What a piece of columns holds while it meets a band's rows.
    struct Piece {
        const Strip& columns;
        Index number;
        const Pack& pack;
        Values factors; ///< Its rows of V.
        double* sums;
    };

    /// The samples at some positions, which are in the order of the near pairs if there are any.
    Indices samples_at(Indices positions) const {
        return near_ ? gather(near_->order(), positions) : std::move(positions);
    }

    /// Some rows of V, scaled, with entry (i, o) at i·by_sample + o·by_vector and zeros elsewhere.
    void copy_rows(IndexSpan samples, Values out, Index by_sample, Index by_vector) const {
        out.zero();
        out.visit([&]<typename T>(T* entries) {
            for (Index o = 0; o < count_; ++o) {
                for (Index i = 0; i < std::ssize(samples); ++i) {
                    entries[i * by_sample + o * by_vector] =
                        static_cast<T>(v_.at(samples[i], o) * scales_[o]);
                }
            }
        });
    }

    void add_band(Index first, Index height) {
        Strip rows(gram_, samples_at(sequence(height, first)), Side::rows, precision_);
        if (!near_) {
            rows.keep(run_);
        }
        const Strip columns(gram_, samples_at(sequence(gram_.size() - first, first)), Side::columns,
                            precision_);
        const Buffer at_rows(height * count_, precision_);
        copy_rows(rows.samples(), at_rows.values(), 1, height);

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
            add_piece(first, rows, at_rows.values(), columns, columns.pieces() - 1 - turn,
                      row_sums[lane]);
        });
        run_.parallel(count_, static_cast<double>(height * lanes), [&](Index o) {
            for (const arma::mat& sums : row_sums) {
                for (Index i = 0; i < height; ++i) {
                    result_.at(rows.samples()[i], o) += sums.at(o, i);
                }
            }
        });
    }

    /// `first` is the position of the band, at which `rows` and `columns` both start.
    void add_piece(Index first, const Strip& rows, Values at_rows, const Strip& columns,
                   Index number, arma::mat& row_sums) {
        // Tiles in a square on the diagonal are all computed, and each is used once.
        const Index square_start = columns.first(number) / square_ * square_;
        const Index end = std::min(square_start + square_, rows.size());
        const Indices near =
            near_ ? near_->rows_near(first / columns.step() + number, first, first + end)
                  : Indices();
        if (near_ && near.empty()) {
            return;
        }
        const IndexSpan samples =
            IndexSpan(columns.samples()).subspan(columns.first(number), columns.count(number));
        const Index stride = tile_stride(std::ssize(samples));
        const Scratch factors(stride * width_, precision_);
        copy_rows(samples, factors.values(), is_blocked() ? width_ : 1, is_blocked() ? 1 : stride);
        const Scratch sums(stride * count_, Precision::f64);
        sums.values().zero();
        const auto pack = columns.pack(number);
        const Piece piece{columns, number, *pack, factors.values(), sums.values().as<double>()};

        if (near_) {
            const auto square = std::ranges::lower_bound(near, first + square_start);
            add_picked_rows({near.begin(), square}, first, piece, &row_sums);
            add_picked_rows({square, near.end()}, first, piece, nullptr);
        } else {
            add_rows(rows, end, at_rows, piece, square_start, row_sums.memptr());
        }
        for (Index o = 0; o < count_; ++o) {
            for (Index c = 0; c < std::ssize(samples); ++c) {
                result_.at(samples[c], o) += piece.sums[o * stride + c];
            }
        }
    }

    /// The same as `add_rows` for rows at any positions. `band_sums` may be null.
    void add_picked_rows(const Indices& positions, Index first, const Piece& piece,
                         arma::mat* band_sums) const {
        const Strip rows(gram_, samples_at(positions), Side::rows, precision_);
        const Scratch at_rows(rows.size() * count_, precision_);
        copy_rows(rows.samples(), at_rows.values(), 1, rows.size());
        const Index used_twice = band_sums != nullptr ? rows.size() : 0;
        const Scratch scratch(used_twice * width_, Precision::f64);
        scratch.values().zero();
        auto* const sums = scratch.values().as<double>();
        add_rows(rows, rows.size(), at_rows.values(), piece, used_twice, sums);
        for (Index r = 0; r < used_twice; ++r) {
            for (Index o = 0; o < count_; ++o) {
                band_sums->at(o, positions[r] - first) += sums[r * width_ + o];
            }
        }
    }

    /// Adds the tiles of the first `end` rows to the piece's sums, and those of the first
    /// `used_twice` to the rows' own too.
    void add_rows(const Strip& rows, Index end, Values at_rows, const Piece& piece,
                  Index used_twice, double* row_sums) const {
        const TileUser use = [&](const Tile& tile) {
            const Index stride = tile.stride();
            simd::multiply_add({count_, tile.rows, stride, at_rows.slice(tile.first_row, 0).data,
                                rows.size(), tile.values.data, stride, piece.sums, stride,
                                precision_});
            if (tile.first_row >= used_twice) {
                return;
            }
            double* const sums = row_sums + tile.first_row * width_;
            if (is_blocked()) {
                simd::multiply_add({tile.rows, tile.columns, width_, tile.values.data, stride,
                                    piece.factors.data, width_, sums, width_, precision_});
                return;
            }
            for (Index o = 0; o < count_; ++o) {
                simd::add_row_dots(tile.values, stride, tile.rows,
                                   piece.factors.slice(o * stride, stride), sums + o, width_);
            }
        };
        for (Index r = 0; r < rows.pieces() && rows.first(r) < end; ++r) {
            run_.check();
            use_tile(rows, r, *rows.pack(r), piece.columns, piece.number, piece.pack, use);
        }
    }

    bool is_blocked() const { return count_ >= least_blocked; }

    const GramNode& gram_;
    const arma::mat& v_;
    Precision precision_;
    const Run& run_;
    std::optional<NearPairs> near_;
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
