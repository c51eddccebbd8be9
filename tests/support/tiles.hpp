#pragma once

#include "support/support.hpp"

#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::test {

/// The whole matrix, from tiles in float.
inline arma::mat float_tiles(const detail::GramNode& gram) {
    using namespace detail;
    arma::mat result(gram.size(), gram.size());
    const Indices all = sequence(gram.size());
    for_each_tile(gram, all, Strip(gram, all, Side::columns, Precision::f32), Run::serial(),
                  [&](const Tile& tile) {
                      for (Index k = 0; k < tile.rows * tile.columns; ++k) {
                          result(tile.first_column + k % tile.columns,
                                 tile.first_row + k / tile.columns) =
                              tile.row(k / tile.columns).get(k % tile.columns);
                      }
                  });
    return result;
}

/// Calls `check` with each instruction set, and once more with the best but without VNNI.
inline void for_each_whole_product(const std::function<void()>& check) {
    for_each_target(check);
    detail::simd::allow_vnni(false);
    BOOST_TEST_CONTEXT("without VNNI") { check(); }
    detail::simd::allow_vnni(true);
}

} // namespace mercer::test
