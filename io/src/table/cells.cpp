#include <mercer/detail/require.hpp>
#include <mercer/detail/run/machine.hpp>
#include <mercer/detail/table/cells.hpp>

#include <algorithm>

namespace mercer::detail {

TextBuffer::TextBuffer(Index size) : size_(size) {
    constexpr Index padding = 16;
    bytes_ = std::static_pointer_cast<char>(zeroed_memory(size + padding));
    std::fill_n(data() + size, padding, '\n');
}

TextBuffer::TextBuffer(std::string_view text) : TextBuffer(std::ssize(text)) {
    std::ranges::copy(text, data());
}

struct Cells::Storage {
    TextBuffer text;
    std::vector<RowBounds> pieces;
    std::vector<Row> rows = {};
};

Cells::Cells(TextBuffer text, std::vector<RowBounds> pieces) {
    const auto storage = std::make_shared<Storage>(Storage{std::move(text), std::move(pieces)});
    std::size_t count = 0;
    for (const RowBounds& piece : storage->pieces) {
        count += piece.rows.size();
    }
    storage->rows.reserve(count);
    for (RowBounds& piece : storage->pieces) {
        const std::uint32_t* starts = piece.starts.data();
        for (const RowBounds::Row& row : std::exchange(piece.rows, {})) {
            storage->rows.push_back({starts, row.width, row.line});
            starts += row.width + 1;
        }
    }
    storage_ = storage;
    text_ = storage->text.data();
    rows_ = storage->rows;
}

std::string_view Cells::trimmed(std::string_view cell) {
    for (std::size_t before = 0; std::exchange(before, cell.size()) != cell.size();) {
        // The last two are a no-break space and a byte-order mark.
        for (const std::string_view blank : {" ", "\t", "\xC2\xA0", "\xEF\xBB\xBF"}) {
            cell.remove_prefix(cell.starts_with(blank) ? blank.size() : 0);
            cell.remove_suffix(cell.ends_with(blank) ? blank.size() : 0);
        }
    }
    return cell;
}

void CellWriter::add(std::string_view cell) {
    if (std::ssize(text_) + std::ssize(cell) >= max_table_bytes) {
        fail("the table has over 4 GB of text, which is the limit");
    }
    bounds_.starts.push_back(static_cast<std::uint32_t>(text_.size()));
    text_.append(cell).push_back(' ');
    ++width_;
}

void CellWriter::end_row(Index line) {
    bounds_.starts.push_back(static_cast<std::uint32_t>(text_.size()));
    bounds_.rows.push_back({std::exchange(width_, 0), static_cast<std::uint32_t>(line)});
}

Cells CellWriter::finish() && {
    std::vector<RowBounds> pieces;
    pieces.push_back(std::move(bounds_));
    return {TextBuffer(text_), std::move(pieces)};
}

} // namespace mercer::detail
