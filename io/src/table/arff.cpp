// Weka's format: a line that declares each column, then rows of values, dense or sparse.

#include "table/split.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/roles.hpp>

namespace mercer::detail {
namespace {

/// Sparse rows are written out, so this bounds the memory that a small file can ask for.
constexpr Index most_cells = 200'000'000;

void skip_blanks(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool take_mark(std::string_view& text, char mark) {
    skip_blanks(text);
    const bool is_there = text.starts_with(mark);
    text.remove_prefix(is_there ? 1 : 0);
    return is_there;
}

/// Text in single or double quotes, with backslash escapes; or else up to one of `ends`.
std::string take_value(std::string_view& text, const char* ends) {
    skip_blanks(text);
    if (!text.starts_with('\'') && !text.starts_with('"')) {
        const std::string_view value = text.substr(0, text.find_first_of(ends));
        text.remove_prefix(value.size());
        return std::string(value);
    }
    std::string value;
    std::size_t at = 1;
    for (; at < text.size() && text[at] != text[0]; ++at) {
        const bool is_escape = text[at] == '\\' && at + 1 < text.size();
        const char c = text[at += is_escape ? 1 : 0];
        value += !is_escape ? c : c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
    }
    if (at == text.size()) {
        fail("a quote is never closed");
    }
    text.remove_prefix(at + 1);
    return value;
}

bool is_over(std::string_view& line) { return take_mark(line, '%') || line.empty(); }

class ArffReader {
public:
    explicit ArffReader(const std::string& name) : table{name, {}, {}, {}} {}

    void read_line(std::string_view line) {
        ++line_;
        if (is_over(line)) {
            return;
        }
        if (has_data_) {
            read_row(line);
            return;
        }
        const std::string keyword = ascii_lower(take_token(line));
        if (is_in_relation_) {
            is_in_relation_ = keyword != "@end";
        } else if (keyword == "@attribute") {
            declare(line);
        } else if (keyword == "@data") {
            has_data_ = true;
        } else if (keyword != "@relation") {
            fail("{} is not @relation, @attribute or @data", in_quotes(keyword));
        }
    }

    TableData table;
    CellWriter writer;
    std::vector<ArffType> types;

private:
    void declare(std::string_view line) {
        table.names.push_back(take_value(line, " \t{"));
        const bool is_nominal = take_mark(line, '{');
        const std::string type = is_nominal ? "nominal" : ascii_lower(take_value(line, " \t%[("));
        const bool is_number = type == "numeric" || type == "real" || type == "integer";
        is_in_relation_ = type == "relational";
        if (!is_number && !is_nominal && !is_in_relation_ && type != "string" && type != "date") {
            fail("the type of {} is {}, but must be numeric, string, date or a list in braces",
                 in_quotes(table.names.back()), in_quotes(type));
        }
        types.push_back(is_number         ? ArffType::number
                        : is_nominal      ? ArffType::nominal
                        : is_in_relation_ ? ArffType::relational
                                          : ArffType::text);
        table.declared_roles.push_back(is_nominal ? std::optional(Role::category) : std::nullopt);
        omitted_.push_back(is_nominal ? take_value(line, ",}") : is_number ? "0" : "");
    }

    void read_row(std::string_view line) {
        if ((table.size() + 1) * table.width() > most_cells) {
            fail("the table has more than the limit of {} cells: save it in LIBSVM's format",
                 most_cells);
        }
        std::vector<std::string> cells;
        if (take_mark(line, '{')) {
            cells = omitted_;
            while (!take_mark(line, '}')) {
                const auto column = take_number<Index>(line);
                if (!column || *column < 0 || *column >= table.width()) {
                    fail("a sparse row must be {{column value, ...}}, with columns from 0 to {}",
                         table.width() - 1);
                }
                cells[*column] = take_value(line, ",}");
                take_mark(line, ',');
            }
        } else {
            const char* const ends = line.find(',') == std::string_view::npos ? " \t%" : ",%";
            do {
                cells.push_back(take_value(line, ends));
            } while ((take_mark(line, ',') || !is_over(line)) && !line.starts_with('{'));
        }
        if (take_mark(line, ',') || line.starts_with('{')) {
            fail("the row has a weight in braces, which is not read: give weights in a file of "
                 "their own");
        }
        if (std::ssize(cells) != table.width()) {
            fail("has {} values, but {} attributes are declared", cells.size(), table.width());
        }
        std::ranges::for_each(cells, [&](const std::string& cell) { writer.add(cell); });
        table.rows.push_back(table.size());
        writer.end_row(line_);
    }

    std::vector<std::string> omitted_; ///< What a sparse row means by leaving each column out.
    Index line_ = 0;
    bool has_data_ = false;
    bool is_in_relation_ = false;
};

} // namespace

bool is_arff(std::string_view text) {
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (;;) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
        if (!text.starts_with('%')) {
            return ascii_lower(text.substr(0, 9)) == "@relation";
        }
        text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    }
}

Arff read_arff(const std::string& name, std::string_view text) {
    ArffReader reader(name);
    InputFile file(name, text);
    for_each_line(file, [&](std::string_view line) { reader.read_line(line); });
    if (reader.table.size() == 0) {
        throw EmptyFile(name);
    }
    reader.table.cells = std::move(reader.writer).finish();
    return {std::move(reader.table), std::move(reader.types)};
}

} // namespace mercer::detail
