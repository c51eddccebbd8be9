// K·V from the tiles of one triangle. Each tile off the diagonal is used twice: as it is, for its
// columns, and transposed, for its rows. That takes sums of its own for each thread; where those do
// not fit, both triangles are computed.

#include <mercer/detail/gram_node.hpp>

#include <armadillo>

namespace mercer::detail {

namespace {

/// Below this many vectors, padding them to a register block would waste more than it saves.
constexpr Index least_blocked = 3;

/// V, and one thread's share of the result, in both layouts.
class Accumulator {
public:
    Accumulator(const arma::mat& v, const arma::mat& v_by_sample)
        : v_(v), v_by_sample_(v_by_sample), count_(static_cast<Index>(v.n_cols)),
          by_vector_(tile_stride(static_cast<Index>(v.n_rows)), count_, arma::fill::zeros),
          by_sample_(arma::size(v_by_sample), arma::fill::zeros) {}

    void add_to_columns(const Tile& tile) {
        simd::multiply_add({count_, tile.rows, tile.stride(), &v_.at(tile.first_row, 0),
                            static_cast<Index>(v_.n_rows), tile.values.as<double>(), tile.stride(),
                            &by_vector_.at(tile.first_column, 0),
                            static_cast<Index>(by_vector_.n_rows)});
    }

    void add_to_rows(const Tile& tile) {
        if (count_ >= least_blocked) {
            const auto width = static_cast<Index>(v_by_sample_.n_rows);
            simd::multiply_add({tile.rows, tile.columns, width, tile.values.as<double>(),
                                tile.stride(), v_by_sample_.colptr(tile.first_column), width,
                                by_sample_.colptr(tile.first_row), width});
            return;
        }
        const auto length = static_cast<std::size_t>(tile.columns);
        for (Index o = 0; o < count_; ++o) {
            for (Index r = 0; r < tile.rows; ++r) {
                by_vector_.at(tile.first_row + r, o) += simd::dot(
                    {tile.row(r).as<double>(), length}, {&v_.at(tile.first_column, o), length});
            }
        }
    }

    void add_to(arma::mat& result) const {
        result += by_vector_.head_rows(v_.n_rows);
        if (count_ >= least_blocked) {
            result += by_sample_.head_rows(count_).t();
        }
    }

private:
    const arma::mat& v_;
    const arma::mat& v_by_sample_;
    Index count_;
    arma::mat by_vector_;
    arma::mat by_sample_;
};

/// Hands `use` the tile in double precision.
void widened(Tile tile, const TileUser& use) {
    const bool is_float = tile.values.precision == Precision::f32;
    const Scratch wide(is_float ? tile.values.size : 0, Precision::f64);
    if (is_float) {
        simd::widen(std::exchange(tile.values, wide.values()), wide.values());
    }
    use(tile);
}

void multiply_both_triangles(const GramNode& gram, const arma::mat& v, Precision precision,
                             arma::mat& result, const Run& run) {
    const auto count = static_cast<Index>(v.n_cols);
    const TileUser add = [&](const Tile& tile) {
        const Scratch scratch(count * tile.stride(), Precision::f64);
        scratch.values().zero();
        auto* const sums = scratch.values().as<double>();
        simd::multiply_add({count, tile.rows, tile.stride(), &v.at(tile.first_row, 0), gram.size(),
                            tile.values.as<double>(), tile.stride(), sums, tile.stride()});
        for (Index o = 0; o < count; ++o) {
            double* const target = &result.at(tile.first_column, o);
            std::transform(target, target + tile.columns, sums + o * tile.stride(), target,
                           std::plus());
        }
    };
    const Strip columns(gram, sequence(gram.size()), Side::columns, precision);
    for_each_tile(gram, columns.samples(), columns, run,
                  [&](const Tile& tile) { widened(tile, add); });
}

} // namespace

Index product_bytes(Index size, Index vectors, const Run& run) {
    const Index by_sample = vectors >= least_blocked ? round_up(vectors, simd::product_padding) : 0;
    return 8 * tile_stride(size) * (2 * by_sample + run.threads() * (vectors + by_sample));
}

arma::mat GramNode::multiply(const arma::mat& v, Precision precision, const Run& run) const {
    const GramNode& gram = *this;
    arma::mat result(arma::size(v), arma::fill::zeros);
    if (v.is_empty()) {
        return result;
    }
    const Index n = gram.size();
    const auto count = static_cast<Index>(v.n_cols);
    const Index bytes = product_bytes(n, count, run);
    if (bytes > run.memory()) {
        multiply_both_triangles(gram, v, precision, result, run);
        return result;
    }
    arma::mat v_by_sample;
    if (count >= least_blocked) {
        v_by_sample.zeros(round_up(count, simd::product_padding), n);
        v_by_sample.head_rows(count) = v.t();
    }

    // Work is dealt out in a fixed pattern, so that the sums are the same in every run.
    const TileTraits traits = gram.traits();
    const Index workers = std::min(run.threads(), divide_up(n, traits.columns));
    std::vector<Accumulator> sums;
    sums.reserve(workers);
    for (Index worker = 0; worker < workers; ++worker) {
        sums.emplace_back(v, v_by_sample);
    }

    // Rows are packed a band at a time. A band meets every later piece of columns.
    const Index square = std::lcm(traits.rows, traits.columns);
    const Index band_bytes =
        std::clamp<Index>((run.memory() - bytes) / 2, run.batch_bytes(), Index{64} << 20);
    const Index band =
        round_up(band_bytes / (8 * std::max<Index>(traits.pack_size, 1)) + 1, square);
    for (Index first = 0; first < n; first += band) {
        Strip rows(gram, sequence(std::min(band, n - first), first), Side::rows, precision);
        rows.keep(run);
        const Strip columns(gram, sequence(n - first, first), Side::columns, precision);
        const double cycles = traits.cycles * static_cast<double>(rows.size() * columns.size()) / 4;
        run.parallel(workers, cycles, [&](Index worker) {
            for (Index piece = worker; piece < columns.pieces(); piece += workers) {
                // Tiles in a square on the diagonal are all computed, and each is used once.
                const Index square_start = columns.first(piece) / square * square;
                const TileUser use = [&](Tile tile) {
                    const bool above = tile.first_row < square_start;
                    tile.first_row += first;
                    tile.first_column += first;
                    sums[worker].add_to_columns(tile);
                    if (above) {
                        sums[worker].add_to_rows(tile);
                    }
                };
                const auto pack = columns.pack(piece);
                for (Index r = 0; r < rows.pieces() && rows.first(r) < square_start + square; ++r) {
                    run.check();
                    use_tile(rows, r, *rows.pack(r), columns, piece, *pack,
                             [&](const Tile& tile) { widened(tile, use); });
                }
            }
        });
    }
    for (const Accumulator& sum : sums) {
        sum.add_to(result);
    }
    return result;
}

} // namespace mercer::detail
