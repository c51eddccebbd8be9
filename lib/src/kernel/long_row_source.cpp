// Sparse tiles, one band of features at a time. The columns' entries in a band are spread over a
// small table, and each row adds up the lines of it that it meets.

#include "kernel/vector_source.hpp"

namespace mercer::detail {
namespace {

/// A band has at most this many features, and this many entries of any one column.
constexpr Index band_width = 1 << 16;
constexpr Index band_entries = 16;
constexpr Index most_lines = band_entries * simd::table_width;

/// All zeros between bands.
struct BandTable {
    std::vector<std::uint16_t> lines =
        std::vector<std::uint16_t>(band_width); ///< By feature, from 1.
    std::vector<double> cells = std::vector<double>((most_lines + 1) * simd::table_width);
};

/// The entries of `row` that lie before feature `end`, which are taken off it.
Row take_before(Row& row, Index end) {
    Index count = 0;
    while (count < row.size() && row.columns[count] < end) {
        ++count;
    }
    const Row taken{row.values.first(count), row.columns};
    row = {row.values.subspan(count), row.columns + count};
    return taken;
}

/// sums += the overlaps of `values` with those lines of the table.
void add_lines(Pairing pairing, std::span<double> table, std::span<const std::int32_t> lines,
               std::span<const double> values, std::span<double> sums) {
    if (pairing == Pairing::product) {
        simd::accumulate(Values(table), simd::table_width, lines, values, sums);
        return;
    }
    for (std::size_t k = 0; k < lines.size(); ++k) {
        const double x = values[k];
        const double* const z = &table[lines[k] * simd::table_width];
        for (std::size_t c = 0; c < sums.size(); ++c) {
            sums[c] +=
                pairing == Pairing::minimum
                    ? std::max({std::min(x, z[c]), -std::max(x, z[c]), 0.0})
                    : 2 * x * (z[c] / std::max(x + z[c], std::numeric_limits<double>::min()));
        }
    }
}

void add_overlaps(Pairing pairing, std::vector<Row> rows, std::vector<Row> columns, Index stride,
                  double* sums) {
    thread_local BandTable table;
    std::array<Row, simd::table_width> spread_out;
    std::array<std::int32_t, most_lines + 1> met = {};
    std::array<double, most_lines + 1> values = {};
    for (;;) {
        Index first = std::numeric_limits<std::int32_t>::max();
        Index end = first;
        for (const Row& column : columns) {
            first = column.size() > 0 ? std::min<Index>(first, column.columns[0]) : first;
            end = column.size() > band_entries ? std::min<Index>(end, column.columns[band_entries])
                                               : end;
        }
        end = std::min(end, first + band_width);
        if (first >= end) {
            return;
        }
        std::uint16_t used = 0;
        for (std::size_t c = 0; c < columns.size(); ++c) {
            spread_out[c] = take_before(columns[c], end);
            spread_out[c].for_each([&](Index feature, double value) {
                std::uint16_t& line = table.lines[feature - first];
                line = line == 0 ? ++used : line;
                table.cells[line * simd::table_width + c] = value;
            });
        }
        for (Index r = 0; r < std::ssize(rows); ++r) {
            take_before(rows[r], first);
            std::size_t count = 0;
            take_before(rows[r], end).for_each([&](Index feature, double value) {
                met[count] = table.lines[feature - first];
                values[count] = value;
                count += met[count] != 0 ? 1 : 0; // a branch would mispredict
            });
            if (count > 0) {
                add_lines(pairing, table.cells, std::span(met).first(count),
                          std::span(values).first(count), std::span(sums + r * stride, stride));
            }
        }
        for (std::size_t c = 0; c < columns.size(); ++c) {
            spread_out[c].for_each([&](Index feature, double) {
                table.cells[table.lines[feature - first] * simd::table_width + c] = 0;
            });
        }
        for (std::size_t c = 0; c < columns.size(); ++c) {
            spread_out[c].for_each(
                [&](Index feature, double) { table.lines[feature - first] = 0; });
        }
    }
}

class LongRowSource final : public VectorSource {
public:
    LongRowSource(const Vectors& reference, Wanted wanted) : VectorSource(wanted) {
        for (Index i = 0; i < reference.size(); ++i) {
            largest_self_ = std::max(largest_self_, self_overlap(reference[i]));
            mean_terms_ +=
                static_cast<double>(reference[i].size()) / static_cast<double>(reference.size());
        }
        most_terms_ = 1; // the sums are in double, and are rounded once
    }

    TileTraits traits() const override {
        return {192, simd::table_width, 1 + 0.3 * mean_terms_, 8, band_workspace};
    }

    Samples prepare(const Samples& samples) const override {
        if (samples.kind() == Samples::Kind::sparse) {
            return samples;
        }
        const Vectors x(samples);
        SparseBuilder result(x.width());
        for (Index i = 0; i < x.size(); ++i, result.end_row()) {
            x[i].for_each([&](Index column, double value) { result.add(column, value); });
        }
        return result.finish();
    }

    std::unique_ptr<Pack> pack(const Input& input, IndexSpan which, Side /*side*/,
                               Precision precision) const override {
        auto result = std::make_unique<VectorPack>(input.samples, which, precision);
        for (Index i = 0; i < std::ssize(which); ++i) {
            result->selves.values().set(i, self_overlap(result->original(i)));
        }
        return result;
    }

private:
    double self_overlap(const Row& row) const {
        double sum = 0;
        for (const double value : row.values) {
            sum += self_term(pairing(), value);
        }
        return sum;
    }

    void compute(const VectorPack& rows, const VectorPack& columns,
                 const simd::PairTile& tile) const override {
        pairs_by_bands(tile, rows.originals(), columns.originals());
    }

    double mean_terms_ = 0;
};

} // namespace

void pairs_by_bands(const simd::PairTile& tile, std::span<const Row> rows,
                    std::span<const Row> columns) {
    const Scratch scratch(tile.rows * tile.stride, Precision::f64);
    scratch.values().zero();
    auto* const sums = scratch.values().as<double>();
    add_overlaps(tile.pairing, {rows.begin(), rows.end()}, {columns.begin(), columns.end()},
                 tile.stride, sums);
    for (Index r = 0, at = 0; r < tile.rows; ++r) {
        for (Index c = 0; c < tile.stride; ++c, ++at) {
            if (tile.overlaps.data != nullptr) {
                tile.overlaps.set(at, sums[at]);
            }
            if (tile.distances.data != nullptr) {
                const double selves = tile.row_selves.get(r) + tile.column_selves.get(c);
                tile.distances.set(at, selves - 2 * sums[at]);
                if (!(selves - 2 * sums[at] > simd::cancellation_limit * selves)) {
                    tile.suspects->push_back({r, c});
                }
            }
        }
    }
}

std::shared_ptr<const Source> make_long_row_source(const Vectors& reference, Wanted wanted) {
    return std::make_shared<const LongRowSource>(reference, wanted);
}

} // namespace mercer::detail
