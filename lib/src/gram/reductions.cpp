// Sums over all the entries of a Gram. The host takes them from the tiles of one triangle.

#include "device/matrix.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {
namespace {

arma::vec offloaded_inner_products(const GramNode& k, const GramNode& l,
                                   const std::vector<Indices>& orders, const Run& run) {
    const Indices all = sequence(k.size());
    DeviceMatrix own(k, all, k, all, Precision::f64, run);
    arma::vec sums(orders.size());
    for (std::size_t p = 0; p < orders.size(); ++p) {
        DeviceMatrix other(l, orders[p], l, orders[p], Precision::f64, run);
        sums[p] = own.inner_product(other);
    }
    return sums;
}

arma::vec offloaded_quadratic_forms(const GramNode& k,
                                    const std::vector<std::vector<std::uint8_t>>& marks,
                                    const Run& run) {
    const Index step = std::clamp<Index>(run.memory() / (32 * k.size()), 1, 16);
    arma::vec sums(marks.size());
    for (Index first = 0; first < std::ssize(marks); first += step) {
        arma::mat a(k.size(), std::min(step, std::ssize(marks) - first));
        for (Index p = 0; p < columns_of(a); ++p) {
            std::ranges::copy(marks[first + p], a.colptr(p));
        }
        sums.subvec(first, first + a.n_cols - 1) =
            arma::sum(a % k.multiply(a, Precision::f64, run)).t();
    }
    return sums;
}

} // namespace

arma::vec inner_products(const GramNode& k, const GramNode& l, const std::vector<Indices>& orders,
                         const Run& run) {
    if (is_offloaded(k, run) && is_offloaded(l, run)) {
        return offloaded_inner_products(k, l, orders, run);
    }
    // K's tiles serve every order.
    const Index side = std::min({k.traits().columns, l.traits().columns, Index{192}});
    const Index height = std::min({k.traits().rows, l.traits().rows, side});
    const Index n = k.size();
    arma::mat sums(orders.size(), divide_up(n, side), arma::fill::zeros);
    run.parallel(columns_of(sums), heavy_task, [&](Index piece) {
        const Index left = piece * side;
        const Index width = std::min(side, n - left);
        const Index stride = tile_stride(width);
        const Scratch mine(height * stride, Precision::f64);
        const Scratch theirs(height * stride, Precision::f64);
        const auto own_columns = k.pack(sequence(width, left), Side::columns, Precision::f64);
        std::vector<std::unique_ptr<Pack>> columns;
        for (const Indices& order : orders) {
            columns.push_back(
                l.pack(IndexSpan(order).subspan(left, width), Side::columns, Precision::f64));
        }
        for (Index top = 0, count = 0; top < left + width; top += count) {
            run.check();
            count = std::min(height, (top < left ? left : left + width) - top);
            const Values a = mine.values().slice(0, count * stride);
            const Values b = theirs.values().slice(0, count * stride);
            k.fill(*k.pack(sequence(count, top), Side::rows, Precision::f64), *own_columns, a);
            for (Index r = 0; r < count; ++r) {
                a.slice(r * stride + width, stride - width).zero();
            }
            for (std::size_t p = 0; p < orders.size(); ++p) {
                l.fill(
                    *l.pack(IndexSpan(orders[p]).subspan(top, count), Side::rows, Precision::f64),
                    *columns[p], b);
                sums(p, piece) +=
                    (top < left ? 2 : 1) *
                    simd::dot(std::span(a.as<double>(), a.size), std::span(b.as<double>(), b.size));
            }
        }
    });
    return arma::sum(sums, 1);
}

arma::vec quadratic_forms(const GramNode& k, const std::vector<std::vector<std::uint8_t>>& marks,
                          const Run& run) {
    if (is_offloaded(k, run)) {
        return offloaded_quadratic_forms(k, marks, run);
    }
    const Index count = std::ssize(marks);
    const Strip columns(k, sequence(k.size()), Side::columns, Precision::f64);
    const Index workers = std::min(run.threads(), columns.pieces());
    arma::mat totals(count, workers, arma::fill::zeros);
    run.parallel(workers, heavy_task, [&](Index worker) {
        const Index height = k.traits().rows;
        arma::mat factors(height, count);
        for (Index piece = worker; piece < columns.pieces(); piece += workers) {
            const Index left = columns.first(piece);
            const Index width = columns.count(piece);
            const auto pack = columns.pack(piece);
            const Scratch tile(height * tile_stride(width), Precision::f64);
            arma::mat sums(tile_stride(width), count, arma::fill::zeros);
            for (Index top = 0, rows = 0; top < left + width; top += rows) {
                run.check();
                rows = std::min(height, (top < left ? left : left + width) - top);
                k.fill(*k.pack(sequence(rows, top), Side::rows, Precision::f64), *pack,
                       tile.values().slice(0, rows * rows_of(sums)));
                const double times = top < left ? 2 : 1;
                for (Index p = 0; p < count; ++p) {
                    std::transform(&marks[p][top], &marks[p][top] + rows, factors.colptr(p),
                                   [=](std::uint8_t mark) { return times * mark; });
                }
                simd::multiply_add({count, rows, rows_of(sums), factors.memptr(), height,
                                    tile.values().as<double>(), rows_of(sums), sums.memptr(),
                                    rows_of(sums)});
            }
            for (Index p = 0; p < count; ++p) {
                totals(p, worker) += std::inner_product(sums.colptr(p), sums.colptr(p) + width,
                                                        &marks[p][left], 0.0);
            }
        }
    });
    return arma::sum(totals, 1);
}

} // namespace mercer::detail
