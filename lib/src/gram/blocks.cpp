// Entries of a kernel matrix, as Armadillo matrices.

#include "device/matrix.hpp"
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {

namespace detail {

// Tiles are row-major, so b goes on their rows. Each thread takes
// whole columns of the result, so that no two fault in the same page.
static void fill_tiles(const Tiler& a, IndexSpan of_a, const Tiler& b, IndexSpan of_b,
                       bool is_upper, arma::mat& result, const Run& run) {
    const auto store = [&](const Tile& tile, Index first) {
        for (Index r = 0; r < tile.rows; ++r) {
            double* const target = &result.at(first + tile.first_column, tile.first_row + r);
            tile.row(r).copy_to({target, tile.columns, Precision::f64});
        }
    };
    if (is_offloaded(a, run)) {
        DeviceMatrix(a, of_a, b, of_b, Precision::f64, run).for_each_tile([&](const Tile& tile) {
            store(tile, 0);
        });
        return;
    }
    const Strip rows(b, {of_b.begin(), of_b.end()}, Side::rows, Precision::f64);
    const TileTraits traits = a.traits();
    const Index batch =
        round_up(run.batch_bytes() / 8 / std::max<Index>(traits.pack_size, 1) + 1, traits.columns);
    for (Index first = 0; first < std::ssize(of_a); first += batch) {
        const IndexSpan some = of_a.subspan(first, std::min(batch, std::ssize(of_a) - first));
        Strip columns(a, {some.begin(), some.end()}, Side::columns, Precision::f64);
        columns.keep(run);
        const TileUser keep = [&](const Tile& tile) { store(tile, first); };
        const double cycles = traits.cycles * static_cast<double>(rows.count(0) * columns.size());
        run.parallel(rows.pieces(), cycles, [&](Index row_piece) {
            const auto pack = rows.pack(row_piece);
            const Index end =
                is_upper ? rows.first(row_piece) + rows.count(row_piece) : std::ssize(of_a);
            for (Index piece = 0; piece < columns.pieces() && first + columns.first(piece) < end;
                 ++piece) {
                run.check();
                const Index start = first + columns.first(piece);
                if (traits.cycles > 1000 && start + columns.count(piece) > end) {
                    // Entries past the diagonal would cost more than a pack without them.
                    const Strip edge(a, {of_a.begin() + start, of_a.begin() + end}, Side::columns,
                                     Precision::f64);
                    use_tile(rows, row_piece, *pack, edge, 0, *edge.pack(0),
                             [&](const Tile& tile) { store(tile, start); });
                } else {
                    use_tile(rows, row_piece, *pack, columns, piece, *columns.pack(piece), keep);
                }
            }
        });
    }
}

void fill_entries(const Tiler& a, IndexSpan of_a, const Tiler& b, IndexSpan of_b, arma::mat& result,
                  const Run& run) {
    fill_tiles(a, of_a, b, of_b, false, result, run);
}

void fill_upper(const GramNode& gram, arma::mat& out, const Run& run) {
    const Indices all = sequence(gram.size());
    fill_tiles(gram, all, gram, all, true, out, run);
}

std::vector<double> diagonal(const GramNode& gram, const Run& run) {
    constexpr Index batch = 2048;
    std::vector<double> result(gram.size());
    run.parallel(divide_up(gram.size(), batch), 4 * batch * gram.traits().cycles, [&](Index piece) {
        run.check();
        const Index first = piece * batch;
        std::ranges::copy(gram.diagonal(sequence(std::min(batch, gram.size() - first), first)),
                          result.begin() + first);
    });
    return result;
}

void fill_block(const GramNode& gram, IndexSpan rows, IndexSpan columns, arma::mat& out,
                const Run& run) {
    fill_entries(gram, rows, gram, columns, out, run);
}

arma::mat block(const GramNode& gram, IndexSpan rows, IndexSpan columns, const Run& run) {
    arma::mat result = blank_matrix(std::ssize(rows), std::ssize(columns));
    fill_block(gram, rows, columns, result, run);
    return result;
}

arma::mat matrix(const GramNode& gram, const Run& run) {
    const Indices all = sequence(gram.size());
    // Copying an entry across the diagonal takes a few cycles.
    if (!gram.is_valid() || entry_cycles(gram, run) < 8) {
        return block(gram, all, all, run);
    }
    const Index n = gram.size();
    arma::mat result = blank_matrix(n, n);
    fill_upper(gram, result, run);
    constexpr Index band = 32;
    run.parallel(divide_up(n, band), static_cast<double>(band * n), [&](Index piece) {
        for (Index first = piece * band; first < n; first += band) {
            for (Index j = piece * band; j < std::min(n, (piece + 1) * band); ++j) {
                for (Index i = std::max(first, j + 1); i < std::min(n, first + band); ++i) {
                    result.at(i, j) = result.at(j, i);
                }
            }
        }
    });
    return result;
}

} // namespace detail

arma::mat Kernel::operator()(const Samples& a, const Samples& b, const Control& control) const {
    const detail::Run run(control);
    const detail::BoundKernel training(*this, b, run);
    if (const std::string resolved = training.kernel().text();
        resolved != text() && a.size() > 0 && &detail::impl(a) != &detail::impl(b) &&
        detail::BoundKernel(*this, a, run).kernel().text() != resolved) {
        detail::fail<OptionError>(
            "the kernel {} leaves a width or a scaling to the data, so k(a, b) and k(b, a) would "
            "disagree. Resolve it on the training samples first: Gram(kernel, x).kernel() in C++, "
            "kernel.resolved(X) in Python",
            detail::brief_text(*this));
    }
    arma::mat result = detail::blank_matrix(a.size(), b.size());
    detail::fill_entries(
        training.on(a, run), detail::sequence(a.size()), training, detail::sequence(b.size()),
        result, run.claim({.per_thread = training.traits().thread_bytes()}, "a kernel matrix"));
    if (!result.is_finite()) {
        training.program().overflow();
    }
    return result;
}

} // namespace mercer
