#include "device/matrix.hpp"
#include <mercer/detail/gram/tiles.hpp>

namespace mercer::detail {

Run start_run(const Control& control, const Tiler& tiler, std::string_view purpose, Needs needs) {
    needs.per_thread += tiler.traits().thread_bytes();
    return Run(control).claim(needs, purpose);
}

Strip::Strip(const Tiler& tiler, Indices samples, Side side, Precision precision,
             Index longest_piece)
    : tiler_(&tiler), samples_(std::move(samples)), side_(side), precision_(precision),
      step_(std::min(longest_piece,
                     side == Side::rows ? tiler.traits().rows : tiler.traits().columns)) {}

void Strip::keep(const Run& run) {
    std::vector<std::shared_ptr<const Pack>> packs(pieces());
    const auto cycles = static_cast<double>(2 * step_ * tiler_->traits().pack_size);
    run.parallel(pieces(), cycles, [&](Index piece) {
        run.check();
        packs[piece] = pack(piece);
    });
    kept_ = std::move(packs);
}

Index Strip::bytes() const { return size() * tiler_->traits().pack_size * bytes_of(precision_); }

std::shared_ptr<const Pack> Strip::pack(Index piece) const {
    if (!kept_.empty()) {
        return kept_[piece];
    }
    return tiler_->pack(IndexSpan(samples_).subspan(first(piece), count(piece)), side_, precision_);
}

void use_tile(const Strip& rows, Index row_piece, const Pack& row_pack, const Strip& columns,
              Index column_piece, const Pack& column_pack, const TileUser& use) {
    const Index height = rows.count(row_piece);
    const Index width = columns.count(column_piece);
    const Scratch scratch(height * tile_stride(width), rows.precision());
    rows.tiler().fill(row_pack, column_pack, scratch.values());
    use({rows.first(row_piece), height, columns.first(column_piece), width, scratch.values()});
}

void for_each_packed_tile(const Strip& rows, const Strip& columns, const Run& run,
                          const TileUser& use) {
    const double cycles =
        rows.tiler().traits().cycles * static_cast<double>(rows.size() * columns.count(0));
    run.parallel(columns.pieces(), cycles, [&](Index column_piece) {
        const auto pack = columns.pack(column_piece);
        for (Index row_piece = 0; row_piece < rows.pieces(); ++row_piece) {
            run.check();
            use_tile(rows, row_piece, *rows.pack(row_piece), columns, column_piece, *pack, use);
        }
    });
}

void for_each_tile(const Tiler& tiler, IndexSpan rows, const Strip& columns, const Run& run,
                   const TileUser& use) {
    if (is_offloaded(tiler, run)) {
        DeviceMatrix(columns.tiler(), columns.samples(), tiler, rows, columns.precision(), run)
            .for_each_tile(use);
        return;
    }
    const TileTraits traits = tiler.traits();
    const Index row_bytes = std::max<Index>(traits.pack_size * bytes_of(columns.precision()), 1);
    const Index batch = round_up(run.batch_bytes() / row_bytes + 1, traits.rows);
    for (Index first = 0; first < std::ssize(rows); first += batch) {
        const IndexSpan some = rows.subspan(first, std::min(batch, std::ssize(rows) - first));
        Strip strip(tiler, {some.begin(), some.end()}, Side::rows, columns.precision());
        strip.keep(run);
        for_each_packed_tile(strip, columns, run, [&](Tile tile) {
            tile.first_row += first;
            use(tile);
        });
    }
}

void add_combination(IndexSpan rows, std::span<const double> coefficients, const Strip& columns,
                     std::span<double> out, const Run& run) {
    if (const Tiler& tiler = columns.tiler(); is_offloaded(tiler, run)) {
        const arma::vec sums =
            DeviceMatrix(tiler, columns.samples(), tiler, rows, columns.precision(), run)
                .times(arma::mat(coefficients.data(), rows.size(), 1));
        std::transform(sums.begin(), sums.end(), out.begin(), out.begin(), std::plus());
        return;
    }
    std::vector<std::int32_t> every_row(columns.tiler().traits().rows);
    std::iota(every_row.begin(), every_row.end(), 0);
    for_each_tile(columns.tiler(), rows, columns, run, [&](const Tile& tile) {
        simd::accumulate(tile.values, tile.stride(), std::span(every_row).first(tile.rows),
                         coefficients.subspan(tile.first_row, tile.rows),
                         out.subspan(tile.first_column, tile.columns));
    });
}

} // namespace mercer::detail
