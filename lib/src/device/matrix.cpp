// Cutting a kernel matrix into blocks for a device, and computing their entries.

#include "device/matrix.hpp"

#include "device/code/texts.hpp"

#include <mercer/detail/dense/dense.hpp>

#include <fmt/format.h>

namespace mercer::detail {

DeviceMatrix::DeviceMatrix(const Tiler& a, IndexSpan rows, const Tiler& b, IndexSpan columns,
                           Precision precision, const Run& run)
    : rows_(a.select(rows).value()), columns_(b.select(columns).value()), precision_(precision),
      run_(run), session_(*run.device()),
      samples_(columns_.kernel->is_reference()
                   ? session_.samples(*columns_.kernel, *rows_.kernel, precision)
                   : session_.samples(*rows_.kernel, *columns_.kernel, precision)) {}

DeviceMatrix::Shape DeviceMatrix::shape_for(const Work& work) const {
    // The arithmetic of one block. Even a slow card does it in a tenth of a second.
    const DeviceDescription& device = session_.device().description();
    const double operations = static_cast<double>(device.units) * (device.is_gpu ? 1e9 : 2.5e8) /
                              (precision_ == Precision::f32 ? 1 : 4);
    const Index bytes = bytes_of(precision_);
    auto entries = static_cast<Index>(operations / (layout().operations() * work.repeats));
    if (const Index planes = layout().planes() + work.planes; planes > 0) {
        entries = std::min(entries, session_.workspace() / (2 * planes * bytes));
    }
    if (work.crosses) {
        entries = std::min(entries, transfer_bytes(run_) / bytes);
    }

    const auto longest = [&](Index count, Index numbers, Index on_device) {
        const Index each = 8 * (numbers + 1);
        return std::min(
            {count, session_.workspace() / 4 / (layout().size() * bytes + each + 8 * on_device),
             transfer_bytes(run_) / each});
    };
    const auto whole = [](Index count) { return std::max(tile_stride(count), simd::padding); };
    const Index widest = whole(longest(column_count(), work.column_numbers, 0));
    const auto side = static_cast<Index>(std::sqrt(entries));
    const Index rows =
        whole(std::min(longest(row_count(), work.row_numbers, work.device_row_numbers),
                       std::max(side, entries / widest)));
    // A grid has at most 65,535 lines of groups.
    return {rows, std::min({widest, whole(entries / rows), DeviceSession::band << 15})};
}

void DeviceMatrix::for_each_block(Shape shape, const std::function<void(const Block&)>& use) {
    for (Index row = 0; row < row_count(); row += shape.rows) {
        for (Index column = 0; column < column_count(); column += shape.columns) {
            if (row + column > 0) {
                session_.device().wait(); // a long queue could not be stopped
            }
            run_.check();
            use(block_at(shape, row, column));
        }
    }
}

DeviceMatrix::Block DeviceMatrix::block_at(Shape shape, Index first_row, Index first_column) {
    const Index rows = std::min(shape.rows, row_count() - first_row);
    const Index columns = std::min(shape.columns, column_count() - first_column);
    if (last_.first_row != first_row || last_.rows != rows) {
        last_.x.reset();
        last_.x = samples_->records(rows_, first_row, rows, run_);
    }
    if (last_.first_column != first_column || last_.columns != columns) {
        last_.z.reset();
        last_.z = samples_->records(columns_, first_column, columns, run_);
    }
    const bool is_last = first_column + columns == column_count();
    Block block = last_ = {first_row, rows, first_column, columns, is_last, last_.x, last_.z};
    fill_tables(block);
    return block;
}

void DeviceMatrix::fill_tables(Block& block) const {
    const Index record = layout().size();
    block.tables = session_.borrow(layout().planes() * block.plane() * bytes_of(precision_));
    for (const RecordLayout::Part& part : layout().parts()) {
        if (part.route == RecordLayout::Route::product) {
            session_.device().multiply(
                {.rows = block.rows,
                 .columns = block.columns,
                 .depth = part.width,
                 .a = {block.x, part.first, record, true},
                 .b = {block.z, part.first, record},
                 .c = {block.tables, part.plane * block.plane(), block.stride()},
                 .precision = precision_});
        } else if (part.route == RecordLayout::Route::table) {
            session_.launch_helper("tabulate", precision_, block.groups(),
                                   divide_up(block.columns, DeviceSession::band),
                                   {block.x, block.rows, block.z, block.columns, block.stride(),
                                    record, part.first, part.width, part.kind, part.plane,
                                    block.tables});
        }
    }
}

DeviceMatrix::Sweep DeviceMatrix::make_sweep(const std::vector<Term>& terms, std::string_view mode,
                                             Index sums, Index kept) const {
    const GeneratedSource formula =
        layout().formula(terms, program().parameters(), !rows_.shifts.empty());
    return {fmt::format("{}#define {}\n#define SUMS {}\n#define KEPT {}\n{}{}",
                        source_preamble(precision_), mode, sums, kept, formula.text,
                        device_code::sweep),
            session_.constants(formula.numbers, precision_), sums};
}

void DeviceMatrix::launch(const Sweep& sweep, const Block& block, const DeviceMemory& input,
                          const DeviceMemory& output, const DeviceMemory& totals,
                          Index first) const {
    // With few rows, the columns are shared out too, so that every unit has several groups.
    const Index wanted = divide_up(8 * session_.device().description().units, block.groups());
    const Index count = sweep.sums * block.stride();
    const Index most = std::clamp<Index>(session_.workspace() / (32 * count), 1, wanted);
    const Index share = tile_stride(divide_up(block.columns, most));
    const Index segments = divide_up(block.columns, share);
    const DeviceMemory parts = totals ? session_.borrow(8 * segments * count) : nullptr;
    session_.device().launch(sweep.source, "sweep", block.groups(), segments,
                             {block.x, block.rows, block.z, block.columns, block.stride(),
                              block.tables, sweep.numbers, share, nullptr, nullptr, input, output,
                              parts});
    if (totals) {
        session_.launch_helper(
            "add_segments", precision_, divide_up(count, Device::items), 1,
            {parts, segments, count, count, block.is_first() ? 0 : 1, totals, first});
    }
}

arma::mat DeviceMatrix::download(const DeviceMemory& totals, const Block& block,
                                 Index count) const {
    arma::mat result(block.stride(), count, arma::fill::none);
    if (count > 0) {
        session_.device().download(totals, result.memptr(), 8 * count * block.stride());
        check_finite({result.memptr(), count * block.stride(), Precision::f64});
    }
    return result;
}

void DeviceMatrix::check_finite(Values values) const {
    if (precision_ == Precision::f64 && !program().is_surely_finite() &&
        !simd::all_finite(values)) {
        program().overflow();
    }
}

void DeviceMatrix::for_each_stored(
    Work work, const std::function<void(const Block&, const DeviceMemory&)>& use) {
    const Sweep sweep = make_sweep({program().term()}, "STORE", 1);
    ++work.planes;
    for_each_block(shape_for(work), [&](const Block& block) {
        const DeviceMemory entries = session_.borrow(block.plane() * bytes_of(precision_));
        launch(sweep, block, nullptr, entries, nullptr);
        use(block, entries);
    });
}

void DeviceMatrix::for_each_tile(const TileUser& use) {
    Buffer room;
    for_each_stored({.crosses = true}, [&](const Block& block, const DeviceMemory& entries) {
        if (room.values().size < block.plane()) {
            room = Buffer(block.plane(), precision_);
        }
        const Values values = room.values().slice(0, block.plane());
        session_.device().download(entries, values.data, values.bytes());
        check_finite(values);
        use({block.first_column, block.columns, block.first_row, block.rows, values});
    });
}

} // namespace mercer::detail
