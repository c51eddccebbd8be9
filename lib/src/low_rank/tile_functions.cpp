#include "low_rank/tile_functions.hpp"

namespace mercer::detail {

TileFunctions::TileFunctions(const arma::mat& weights, Index stride, Precision precision)
    : is_blocked_(weights.n_cols > 3),
      width_(is_blocked_ ? round_up(columns_of(weights), simd::product_padding)
                         : columns_of(weights)),
      stride_(stride) {
    arma::mat left = arma::resize(weights, stride, width_);
    if (is_blocked_) {
        left = left.t();
    }
    for (Index part = precision == Precision::f32 ? 2 : 1; part > 0 && width_ > 0; --part) {
        const Values own = parts_.emplace_back(stride * width_, precision).values();
        for (Index at = 0; at < own.size; ++at) {
            own.set(at, left[at]);
            left[at] -= own.get(at);
        }
    }
}

void TileFunctions::add(const Tile& tile, double* values) const {
    for (const Buffer& part : parts_) {
        const Values weights = part.values();
        if (is_blocked_) {
            simd::multiply_add({tile.rows, tile.columns, width_, tile.values.data, tile.stride(),
                                weights.slice(tile.first_column * width_, 0).data, width_, values,
                                width_, weights.precision});
            continue;
        }
        for (Index o = 0; o < width_; ++o) {
            simd::add_row_dots(tile.values, tile.stride(), tile.rows,
                               weights.slice(o * stride_ + tile.first_column, tile.stride()),
                               values + o, width_);
        }
    }
}

} // namespace mercer::detail
