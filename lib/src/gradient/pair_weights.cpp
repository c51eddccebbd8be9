#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gradient/pair_weights.hpp>

namespace mercer::detail {

TileUser tiles_of(const PairWeights& weights) {
    const auto by_rows = std::make_shared<const arma::mat>(weights.left.t());
    const auto padded = std::make_shared<const arma::mat>(
        arma::resize(weights.right, weights.right.n_rows + simd::padding, weights.right.n_cols));
    return [=, given = weights.given](const Tile& tile) {
        if (given) {
            given(tile);
        }
        if (const Index depth = rows_of(*by_rows); depth > 0) {
            simd::multiply_add({tile.rows, depth, tile.stride(), by_rows->colptr(tile.first_row),
                                depth, padded->memptr() + tile.first_column, rows_of(*padded),
                                tile.values.as<double>(), tile.stride()});
        }
    };
}

TileUser tiles_of_matrix(const arma::mat& weights, double factor) {
    return [&weights, factor](const Tile& tile) {
        for (Index r = 0; r < tile.rows; ++r) {
            const double* const line = weights.colptr(tile.first_row + r) + tile.first_column;
            std::transform(line, line + tile.columns, tile.row(r).as<double>(),
                           [=](double own) { return factor * own; });
        }
    };
}

arma::vec weighted_row_sums(const PairWeights& weights, Index size, const TileUser& multiply,
                            const Run& run) {
    constexpr Index height = 48;
    constexpr Index width = 192;
    const TileUser write = tiles_of(weights);
    arma::vec sums(size, arma::fill::zeros);
    run.parallel(divide_up(size, height), static_cast<double>(4 * height * size), [&](Index piece) {
        const Index top = piece * height;
        const Index rows = std::min(height, size - top);
        for (Index left = 0; left < size; left += width) {
            run.check();
            const Index columns = std::min(width, size - left);
            const Scratch room(rows * tile_stride(columns), Precision::f64);
            const Tile tile{top, rows, left, columns, room.values()};
            tile.values.zero();
            write(tile);
            if (multiply) {
                multiply(tile);
            }
            for (Index r = 0; r < rows; ++r) {
                const double* const line = tile.row(r).as<double>();
                sums[top + r] += std::reduce(line, line + columns);
            }
        }
    });
    return sums;
}

} // namespace mercer::detail
