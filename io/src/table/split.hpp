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
Indices filled_rows(const Cells& cells);

} // namespace mercer::detail
