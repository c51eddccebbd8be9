// Which separator a text has.
#include "table/split.hpp"
#include "table/splitter.hpp"

#include <mercer/detail/table/units.hpp>

#include <algorithm>
#include <map>

namespace mercer::detail {
namespace {

/// How well a separator explains the start of a file.
struct Evidence {
    Evidence(std::string_view text, char separator) {
        const Cells cells = split_cells(TextBuffer(text), 0, separator, nullptr, Run::serial());
        Indices rows = filled_rows(cells, Run::serial());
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
                numeric += is_any_number(split_unit(cells.at(row, j)).number)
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

Indices filled_rows(const Cells& cells, const Run& run) {
    return rows_where(sequence(cells.rows()), run, [&](Index row) {
        Index j = 0;
        while (j < cells.width(row) && cells.at(row, j).empty()) {
            ++j;
        }
        return j < cells.width(row);
    });
}

Index usual_width(const Cells& cells, IndexSpan rows) {
    std::map<Index, Index> counts = {{0, 0}};
    for (const Index k : spread(std::ssize(rows), 100'000)) {
        ++counts[cells.width(rows[k])];
    }
    return std::ranges::max_element(
               counts, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); })
        ->first;
}

SplitFile split_text(const std::string& name, const TextBuffer& whole, const TableOptions& options,
                     const Run& run) {
    std::string_view text = whole.view();
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    std::optional<char> separator = options.separator;
    if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) { // Excel's own hint
        separator = separator.value_or(text[4]);
        text.remove_prefix(5);
    }
    separator = separator ? *separator : find_separator(text);
    return {split_cells(whole, text.data() - whole.data(), *separator, &name, run), *separator};
}

} // namespace mercer::detail
