#pragma once

#include <mercer/detail/files.hpp>
#include <mercer/detail/table/table_data.hpp>

namespace mercer::detail {

struct SplitFile {
    Cells cells;
    char separator;
};

/// The whole file as UTF-8.
TextBuffer read_text(InputFile& file, const TableOptions& options, const Run& run);
/// It changes the text where a cell is in quotes.
SplitFile split_text(const std::string& name, const TextBuffer& whole, const TableOptions& options,
                     const Run& run);
/// Whether the text is in Weka's format, whose header declares the columns.
bool is_arff(std::string_view text);

/// A relational attribute's cell holds a table of its own, in lines.
enum class ArffType { number, nominal, text, relational };
struct Arff {
    TableData table;
    std::vector<ArffType> types;
};
Arff read_arff(const std::string& name, std::string_view text);

/// The length that most rows have; the longer, if two are as common.
Index usual_width(const Cells& cells, IndexSpan rows);
/// The rows with something in them.
Indices filled_rows(const Cells& cells, const Run& run);

/// Those of `rows` that pass a test, which runs on the run's threads.
template <typename Test> Indices rows_where(Indices rows, const Run& run, const Test& passes) {
    constexpr Index step = 1 << 15;
    run.parallel(divide_up(std::ssize(rows), step), 20.0 * step, [&](Index piece) {
        for (Index k = piece * step; k < std::min(std::ssize(rows), (piece + 1) * step); ++k) {
            rows[k] = passes(rows[k]) ? rows[k] : -1;
        }
    });
    std::erase(rows, -1);
    return rows;
}

} // namespace mercer::detail
