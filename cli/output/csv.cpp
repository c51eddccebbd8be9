#include "output/csv.hpp"

#include <mercer/detail/table/table_data.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace mercer::cli {
namespace {

std::string csv_cell(std::string text) {
    if (text.find_first_of("=+-@\t\r") == 0 && !detail::is_any_number(text)) {
        text.insert(0, 1, '\'');
    }
    if (text.find_first_of(",;\"\t\r\n") == std::string::npos) {
        return text;
    }
    return '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

} // namespace

std::string to_csv(const std::vector<Column>& columns, Index rows) {
    std::string text;
    for (Index row = -1; row < rows; ++row) {
        for (const Column& column : columns) {
            text += row < 0                ? csv_cell(column.name)
                    : column.texts.empty() ? fmt::format("{}", column.numbers[row])
                                           : csv_cell(column.texts[row]);
            text += &column == &columns.back() ? '\n' : ',';
        }
    }
    return text;
}

} // namespace mercer::cli
