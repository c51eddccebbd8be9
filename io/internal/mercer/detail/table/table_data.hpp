#pragma once

#include <mercer/detail/access.hpp>
#include <mercer/detail/run/run.hpp>
#include <mercer/detail/table/cells.hpp>
#include <mercer/io/table.hpp>

#include <array>
#include <unordered_map>

namespace mercer::detail {

enum class Role;

/// How a column writes its numbers.
struct NumberStyle {
    std::optional<char> decimal; ///< The decimal mark, if that is known.
    std::string_view unit;       ///< Empty for bare numbers.
};

struct TableData {
    std::string file;
    Cells cells;
    Indices rows; ///< Those of `cells` that are data.
    std::vector<std::string> names;
    bool has_header = true;
    /// For numbers such as 1,234 in a column that has no clearer ones; nothing if it is not known.
    std::optional<char> decimal = '.';
    bool is_decimal_given = true;
    /// Those that may mark thousands, if the decimal mark is not known.
    std::string_view doubtful_marks = ",";
    std::optional<DateOrder> date_order = {}; ///< If the user has given it.
    /// For each column, the role that its declared type gives it; empty if none is declared.
    std::vector<std::optional<Role>> declared_roles = {};
    /// What reading left out or filled in.
    std::vector<std::string> warnings = {};
    /// The lines of the empty rows that lay between rows of data.
    Indices empty_lines = {};

    Index size() const { return std::ssize(rows); }
    Index width() const { return std::ssize(names); }
    std::string_view at(Index row, Index column) const { return cells.at(rows[row], column); }
    /// "FILE, line N, column 'NAME'", for messages.
    std::string place(Index row, Index column) const;

    /// Whether at least half of the cells that are not missing are numbers.
    bool is_numeric(Index column) const;
    NumberStyle number_style(Index column) const;
    /// Reads a column's cells from the row `first` on. NaN stands for a missing one. Throws
    /// DataError for any other that is not a finite number in that style.
    void read_numbers(Index column, const NumberStyle& style, Index first,
                      std::span<double> out) const;
    std::vector<double> numbers(Index column) const;
    /// As the user gave it, or as one of the column's dates proves it.
    std::optional<DateOrder> date_order_of(Index column) const;
    /// Some of the rows.
    Table subset(IndexSpan positions) const;

    /// Names, or numbers from 1, between commas. Throws DataError if one is no column.
    Indices select(std::string_view list) const;

    /// The slow way of `read_numbers`, for one cell.
    double number_at(Index row, Index column, const NumberStyle& style) const;
};

/// Finds a table's columns by name. The table must outlive it.
class ColumnIndex {
public:
    explicit ColumnIndex(const TableData& table);
    /// The exact name, or else whatever its letter case and spacing. Throws DataError if two match.
    std::optional<Index> find(std::string_view name) const;

private:
    const TableData& table_;
    std::unordered_map<std::string, Indices> by_name_;
    std::unordered_map<std::string, Indices> by_key_;
};

std::string ascii_lower(std::string_view text);
/// What a spreadsheet shows for a formula that failed, such as #DIV/0!.
bool is_formula_error(std::string_view cell);
inline constexpr std::array<std::string_view, 8> missing_words = {"",     "na", "n/a",  "nan",
                                                                  "null", "?",  "#n/a", "<na>"};
/// One of those, in any letter case; or a formula's error.
bool is_missing(std::string_view cell);
/// Among numbers, a dash, a point and "none" mean that a value is missing too.
bool is_no_number(std::string_view cell);
/// Allowing for digit groups, a currency or percent sign, and a minus in parentheses.
std::optional<double> cell_number(std::string_view cell, char decimal);
/// With either decimal mark.
bool is_any_number(std::string_view cell);
/// The decimal mark that this cell alone proves, if any.
std::optional<char> proven_decimal(std::string_view cell);
/// What is the same for all spellings of a category, composed or not and of any width: its letter
/// case counts only in a single letter, unless it `keeps_case`.
std::string category_key(std::string_view cell, bool keeps_case = false);
/// Likewise for a column's name, where spaces, underscores and hyphens do not count either.
std::string name_key(std::string_view name);

} // namespace mercer::detail
