#include "gram/coefficient_block.hpp"
#include "device/matrix.hpp"

#include <mercer/detail/gram/gram_node.hpp>

#include <armadillo>

namespace mercer::detail {

std::vector<CoefficientBlock> CoefficientBlock::cut(const Coefficients& coefficients,
                                                    const Strip& rows) {
    std::vector<CoefficientBlock> pieces(rows.pieces());
    const Index height = rows.first(1);
    for (Index o = 0; o < coefficients.outputs(); ++o) {
        for (Index k = coefficients.starts[o]; k < coefficients.starts[o + 1]; ++k) {
            CoefficientBlock& piece = pieces[coefficients.rows[k] / height];
            if (piece.outputs_.empty() || piece.outputs_.back() != o) {
                piece.outputs_.push_back(o);
                piece.starts_.push_back(std::ssize(piece.rows_));
            }
            piece.rows_.push_back(static_cast<std::int32_t>(coefficients.rows[k] % height));
            piece.values_.push_back(coefficients.values[k]);
        }
    }
    for (Index p = 0; CoefficientBlock & piece : pieces) {
        piece.starts_.push_back(std::ssize(piece.rows_));
        // With no coefficient missing, `values_` is a row-major matrix for the blocked product.
        piece.is_full_ = std::ssize(piece.values_) == rows.count(p++) * coefficients.outputs() &&
                         coefficients.outputs() >= 4;
    }
    return pieces;
}

void CoefficientBlock::apply(const Tile& tile, double* sums, Index stride) const {
    if (is_full_ && tile.values.precision == Precision::f64) {
        simd::multiply_add({std::ssize(outputs_), tile.rows, tile.stride(), values_.data(),
                            tile.rows, tile.values.as<double>(), tile.stride(), sums, stride});
        return;
    }
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
        const Index count = starts_[k + 1] - starts_[k];
        simd::accumulate(tile.values, tile.stride(), std::span(rows_).subspan(starts_[k], count),
                         std::span(values_).subspan(starts_[k], count),
                         std::span(sums + outputs_[k] * stride, tile.stride()));
    }
}

void add_sparse_product(const GramNode& gram, IndexSpan rows, const Coefficients& amounts,
                        arma::mat& sums, const Run& run) {
    if (is_offloaded(gram, run)) {
        DeviceMatrix(gram, sequence(gram.size()), gram, rows, Precision::f64, run)
            .multiply(amounts, [&](Index first, Index count, double* values, Index stride) {
                const arma::mat some(values, stride, amounts.outputs(), false);
                sums(first, 0, arma::size(count, some.n_cols)) += some.head_rows(count);
            });
        return;
    }
    const std::vector<CoefficientBlock> pieces = CoefficientBlock::cut(
        amounts, Strip(gram, {rows.begin(), rows.end()}, Side::rows, Precision::f64));
    const Index height = gram.traits().rows;
    for_each_tile(gram, rows, Strip(gram, sequence(gram.size()), Side::columns, Precision::f64),
                  run, [&](const Tile& tile) {
                      pieces[tile.first_row / height].apply(tile, &sums.at(tile.first_column, 0),
                                                            static_cast<Index>(sums.n_rows));
                  });
}

} // namespace mercer::detail
