#include <mercer/detail/indices.hpp>
#include <mercer/detail/samples/spatial_order.hpp>

namespace mercer::detail {
namespace {

/// Halves the points along the axis on which they vary most, again and again.
void order_part(const arma::mat& points, std::span<Index> part, Index group, const Run& run) {
    if (std::ssize(part) <= group) {
        return;
    }
    run.check();
    const arma::mat some = points.cols(to_uvec(gather(part, spread(std::ssize(part), 64))));
    const arma::uword axis = arma::vec(arma::var(some, 0, 1)).index_max();
    const Index half = round_up(std::ssize(part) / 2, group);
    std::ranges::nth_element(part, part.begin() + half, {},
                             [&](Index point) { return points.at(axis, point); });
    run.parallel(2, 50 * static_cast<double>(half), [&](Index side) {
        order_part(points, side == 0 ? part.first(half) : part.subspan(half), group, run);
    });
}

} // namespace

Indices spatial_order(const arma::mat& points, Index group, const Run& run) {
    Indices order = sequence(columns_of(points));
    order_part(points, order, group, run);
    return order;
}

} // namespace mercer::detail
