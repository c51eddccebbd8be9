// From bytes to cells.
#include "table/split.hpp"

#include <mercer/detail/require.hpp>

#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <iconv.h>
#include <map>

namespace mercer::detail {
namespace {

constexpr Index max_table_bytes = Index{4} << 30;

std::string to_utf8(const std::string& name, std::string bytes, const std::string& encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        fail<OptionError>("the encoding {} is unknown; 'iconv -l' lists them", in_quotes(encoding));
    }
    std::string text((encoding == "UTF-8" ? 1 : 3) * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv(converter, &in, &in_left, &out, &out_left);
    // An encoding with combining marks holds each letter back until it has seen the next.
    iconv(converter, nullptr, nullptr, &out, &out_left);
    iconv_close(converter);
    text.resize(text.size() - out_left);
    if (const std::size_t end = text.find('\0'); in_left > 0 || end != std::string::npos) {
        fail("{}, line {}: is not {} text. Name its encoding, as in --encoding windows-1252 or "
             "--encoding UTF-16",
             name, 1 + std::ranges::count(std::string_view(text).substr(0, end), '\n'), encoding);
    }
    return text;
}

/// Cuts text into cells. A quote is special only at the start of a cell, and whatever follows the
/// closing one belongs to the cell, as in spreadsheets and pandas.
class Splitter {
public:
    /// A quote that is never closed is an error only if `file` is given.
    Splitter(std::string_view text, char separator, const std::string* file)
        : rest_(text), file_(file),
          ends_{separator, separator == ' ' ? '\t' : separator, '\r', '\n'},
          line_end_(text.find('\n') == std::string_view::npos ? '\r' : '\n') {}

    Cells split() && {
        const bool by_blanks = ends_[0] == ' ';
        while (!rest_.empty()) {
            const Index line = line_;
            for (bool has_more = true; has_more;) {
                skip(rest_.find_first_not_of(ends_[0] == '\t' ? " " : " \t"));
                if (rest_.starts_with('"')) {
                    add_quoted();
                } else if (const std::string_view cell = take_plain();
                           !cell.empty() || !by_blanks) {
                    cells_.add(cell);
                }
                has_more = !rest_.empty() && rest_[0] != '\r' && rest_[0] != '\n';
                skip(rest_.starts_with("\r\n") ? 2 : 1);
            }
            cells_.end_row(line);
        }
        return std::move(cells_);
    }

private:
    std::string_view skip(std::size_t count) {
        const std::string_view skipped = rest_.substr(0, count);
        line_ += std::ranges::count(skipped, line_end_);
        rest_.remove_prefix(skipped.size());
        return skipped;
    }

    std::string_view take_plain() {
        return skip(std::ranges::find_first_of(rest_, ends_) - rest_.begin());
    }

    void add_quoted() {
        const Index first_line = line_;
        std::string cell;
        bool is_closed = false;
        do { // a quote inside is written twice
            cell += is_closed ? "\"" : "";
            skip(1);
            cell += skip(rest_.find('"'));
            is_closed = !skip(1).empty();
        } while (rest_.starts_with('"'));
        const std::string_view tail = take_plain();
        // Text after a quote on a later line shows that this one opened a cell of its own.
        const bool has_tail = tail.find_first_not_of(" \t") != std::string_view::npos;
        if (file_ != nullptr && (!is_closed || (has_tail && line_ > first_line))) {
            fail("{}, line {}: a quote is never closed. A cell that starts with one must be in "
                 "quotes "
                 "itself, with its own written twice",
                 *file_, first_line);
        }
        cells_.add(cell.append(tail));
    }

    std::string_view rest_;
    const std::string* file_;
    std::array<char, 4> ends_; ///< Of a cell.
    char line_end_;
    Index line_ = 1;
    Cells cells_;
};

/// How well a separator explains the start of a file.
struct Evidence {
    Evidence(std::string_view text, char separator) {
        const Cells cells = Splitter(text, separator, nullptr).split();
        Indices rows = filled_rows(cells);
        std::erase_if(rows, [&](Index row) {
            return cells.at(row, 0).starts_with('#') && row < cells.rows() - 1;
        });
        const Index width = usual_width(cells, rows);
        // The later rows, since titles come first.
        const IndexSpan later = IndexSpan(rows).last((rows.size() + 1) / 2);
        for (const Index row : later) {
            // Some programs leave out a row's last empty cells.
            const bool may_be_short = separator != ' ' && cells.width(row) > 1 &&
                                      cells.width(row) <= cells.width(rows[0]) &&
                                      width <= cells.width(rows[0]);
            regular += (width > 1 && cells.width(row) == width ? 1
                        : may_be_short                         ? 0.7
                                                               : 0) /
                       static_cast<double>(later.size());
            for (Index j = 0; j < std::min(width, cells.width(row)); ++j) {
                numeric += is_any_number(cells.at(row, j))
                               ? 1.0 / static_cast<double>(std::ssize(later) * width)
                               : 0;
            }
        }
    }
    double regular = 0;
    double numeric = 0;
};

char find_separator(std::string_view text) {
    if (text.size() > 1 << 18) {
        text = text.substr(0, text.find_first_of("\r\n", 1 << 18));
    }
    const Evidence comma(text, ',');
    for (const char separator : {'\t', ';', '|'}) {
        if (const Evidence own(text, separator);
            own.regular >= 0.5 && own.regular >= comma.regular - 0.2 &&
            (comma.regular < 0.5 || own.numeric >= comma.numeric || separator == '\t')) {
            return separator;
        }
    }
    const Evidence blank(text, ' ');
    const bool has_blanks =
        comma.regular < 0.5 ? blank.numeric > 0 : blank.numeric > std::max(comma.numeric, 0.9);
    return blank.regular >= 0.5 && has_blanks ? ' ' : ',';
}

} // namespace

Indices filled_rows(const Cells& cells) {
    Indices rows;
    for (Index row = 0; row < cells.rows(); ++row) {
        for (Index j = 0; j < cells.width(row); ++j) {
            if (!cells.at(row, j).empty()) {
                rows.push_back(row);
                break;
            }
        }
    }
    return rows;
}

Index usual_width(const Cells& cells, IndexSpan rows) {
    std::map<Index, Index> counts = {{0, 0}};
    for (const Index row : rows) {
        ++counts[cells.width(row)];
    }
    return std::ranges::max_element(
               counts, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
        ->first;
}

std::string read_text(InputFile& file, const TableOptions& options) {
    std::string bytes;
    while (file.read(bytes, 1 << 20) > 0) {
        if (std::ssize(bytes) > max_table_bytes) {
            fail("{}: is over 4 GB, the limit for a table: save it as .npy", file.name());
        }
    }
    std::string text = to_utf8(file.name(), std::move(bytes), options.encoding);
    text.erase(0, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    return text;
}

SplitFile split_text(const std::string& name, std::string_view text, const TableOptions& options) {
    std::optional<char> separator = options.separator;
    if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) { // Excel's own hint
        separator = separator.value_or(text[4]);
        text.remove_prefix(5);
    }
    separator = separator ? *separator : find_separator(text);
    return {Splitter(text, *separator, &name).split(), *separator};
}

} // namespace mercer::detail
