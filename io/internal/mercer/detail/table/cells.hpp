#pragma once

#include <mercer/detail/indices.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace mercer::detail {

/// The text of a table. Some line feeds follow it, so that it can be read a word at a time.
class TextBuffer {
public:
    /// The bytes are not yet written to.
    explicit TextBuffer(Index size = 0);
    explicit TextBuffer(std::string_view text);

    char* data() const { return bytes_.get(); }
    Index size() const { return size_; }
    std::string_view view() const { return {data(), static_cast<std::size_t>(size_)}; }

private:
    std::shared_ptr<char> bytes_;
    Index size_;
};

/// So that a place in the text fits 32 bits.
inline constexpr Index max_table_bytes = (Index{4} << 30) - 16;

/// Some rows' places in a text.
struct RowBounds {
    /// For each row: where each of its cells starts, and then where one more would. One byte
    /// lies between two cells.
    std::vector<std::uint32_t> starts;
    struct Row {
        std::uint32_t width, line;
    };
    std::vector<Row> rows;
};

/// Rows of any lengths, which lie where they were read. Immutable and cheap to copy.
class Cells {
public:
    Cells() = default;
    Cells(TextBuffer text, std::vector<RowBounds> pieces);

    Index rows() const { return std::ssize(rows_); }
    Index width(Index row) const { return rows_[row].width; }
    Index line(Index row) const { return rows_[row].line; }
    /// Without its padding. Empty past the end of the row.
    [[gnu::always_inline]] std::string_view at(Index row, Index column) const {
        const Row& own = rows_[row];
        if (column >= own.width) {
            return {};
        }
        const std::string_view cell(text_ + own.starts[column],
                                    own.starts[column + 1] - own.starts[column] - 1);
        const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
        return cell.empty() || (is_plain(cell.front()) && is_plain(cell.back())) ? cell
                                                                                 : trimmed(cell);
    }
    /// All of a row's cells, with whatever lies between them.
    std::string_view whole_row(Index row) const {
        const Row& own = rows_[row];
        return {text_ + own.starts[0], own.starts[own.width] - own.starts[0]};
    }
    /// Without the blanks around it.
    static std::string_view trimmed(std::string_view cell);

private:
    struct Row {
        const std::uint32_t* starts;
        std::uint32_t width, line;
    };
    struct Storage;

    std::shared_ptr<const Storage> storage_;
    const char* text_ = nullptr;
    std::span<const Row> rows_;
};

/// Makes Cells one at a time.
class CellWriter {
public:
    /// Throws DataError past the limit of a table's size.
    void add(std::string_view cell);
    void end_row(Index line);
    Cells finish() &&;

private:
    std::string text_;
    RowBounds bounds_;
    std::uint32_t width_ = 0;
};

} // namespace mercer::detail
