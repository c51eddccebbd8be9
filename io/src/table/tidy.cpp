#include "table/tidy.hpp"
#include "table/split.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string.hpp>

#include <set>

namespace mercer::detail {
namespace {

constexpr Index most_closing_rows = 10;

bool is_word(std::string_view cell) { return !is_missing(cell) && !is_any_number(cell); }

bool is_among(std::string_view words, const std::string& word) {
    return !word.empty() && words.find(" " + word + " ") != std::string_view::npos;
}

bool looks_like_unit(std::string_view cell) {
    constexpr std::string_view units =
        " - -- none unit units text string label category count number numeric mm cm m km in ft mg "
        "g kg lb lbs t ml l s sec ms min h hr "
        "hours d days yr yrs year years c f k deg pa kpa hpa bar mmhg v mv a w kw kwh j hz ppm ppb "
        "ph bpm usd eur ";
    return is_among(units, ascii_lower(cell)) ||
           cell.find_first_of("/%^$") != std::string_view::npos ||
           cell.find("\xC2") != std::string_view::npos || // °, µ, ² and ³
           cell.starts_with('(') || cell.starts_with('[');
}

/// As in "Total", "Grand total:" or "Mittelwert".
bool is_summary_word(std::string_view cell) {
    constexpr std::string_view words =
        " total totals totale totaal totaux grandtotal subtotal sum summe somme suma gesamt "
        "gesamtsumme gesamtergebnis all overall "
        "average averages avg mean mittelwert moyenne promedio median min max minimum maximum "
        "count sd std stdev 合計 合计 总计 итого ";
    return is_among(words,
                    name_key(boost::trim_copy_if(std::string(cell), boost::is_any_of(":.*")))) ||
           ascii_lower(cell).starts_with("total ");
}

/// What the rows above a closing one hold in one column.
struct ColumnSummary {
    ColumnSummary(const TableData& table, Index column, Index rows) {
        Index words = 0;
        for (Index row = 0; row < rows; ++row) {
            if (const auto number =
                    cell_number(table.at(row, column), table.decimal.value_or('.'))) {
                sum += *number;
                count += 1;
                nonzero += *number != 0 ? 1 : 0;
            } else {
                words += is_missing(table.at(row, column)) ? 0 : 1;
            }
        }
        is_numeric = count > static_cast<double>(words);
    }

    double sum = 0;
    double count = 0;
    Index nonzero = 0;
    bool is_numeric = false;
};

/// Whether `cell` shows `value`, to the digits that it has.
bool shows(std::string_view cell, char decimal, double value) {
    const std::size_t mark = cell.rfind(decimal);
    const double digits =
        mark == std::string_view::npos ? 0 : static_cast<double>(cell.size() - mark - 1);
    const double number = cell_number(cell, decimal).value_or(NAN);
    return std::abs(number - value) <=
           std::min(0.51 * std::pow(10, -digits), 0.01 * std::abs(value)) + 1e-9 * std::abs(value);
}

bool occurs_above(const TableData& table, Index end, Index column, std::string_view cell) {
    for (Index row = 0; row < end; ++row) {
        if (table.at(row, column) == cell) {
            return true;
        }
    }
    return false;
}

enum class Closing { data, maybe_summary, summary, note };

/// Whether a row has a word that its column has in a row before `end` too.
bool repeats_a_word(const TableData& table, Index row, Index end) {
    return std::ranges::any_of(sequence(table.width()), [&](Index j) {
        return is_word(table.at(row, j)) && occurs_above(table, end, j, table.at(row, j));
    });
}

/// A note may have commas of its own, but is then a sentence in a short row.
bool is_note(const TableData& table, Index row, Index end) {
    const Index filled = std::ranges::count_if(sequence(table.width()),
                                               [&](Index j) { return !table.at(row, j).empty(); });
    const Index length = table.cells.width(table.rows[row]);
    const bool is_sentence = table.at(row, 0).find(' ') != std::string_view::npos;
    const bool is_apart =
        table.cells.line(table.rows[row]) > table.cells.line(table.rows[row - 1]) + 1 ||
        table.at(row, 0).find(':') != std::string_view::npos;
    return table.width() > 1 && is_word(table.at(row, 0)) &&
           (filled == 1 ? length == 1 || is_sentence || ColumnSummary(table, 0, end).is_numeric
                        : is_sentence && is_apart && length < table.width()) &&
           !repeats_a_word(table, row, end);
}

/// What `row` is, given that those before `end` are data.
Closing judge(const TableData& table, Index row, Index end) {
    if (is_note(table, row, end)) {
        return Closing::note;
    }
    if (repeats_a_word(table, row, end)) {
        return Closing::data;
    }
    const char decimal = table.decimal.value_or('.');
    Index filled = 0;
    bool is_labelled = false;
    bool has_own_word = false;
    for (Index j = 0; j < table.width(); ++j) {
        const std::string_view cell = table.at(row, j);
        filled += cell.empty() ? 0 : 1;
        is_labelled |= is_word(cell) && is_summary_word(cell);
        has_own_word |= is_word(cell);
    }
    Index sums = 0;
    Index means = 0;
    bool is_long_sum = false; // of too many numbers to be chance
    bool is_out_of_place = filled < table.width();
    for (Index j = 0, numbers = 0; j < table.width(); ++j) {
        const std::string_view cell = table.at(row, j);
        if (cell.empty()) {
            continue;
        }
        if (!is_any_number(cell)) {
            is_out_of_place |= is_summary_word(cell) && ColumnSummary(table, j, end).is_numeric;
            continue;
        }
        const ColumnSummary column(table, j, end);
        const bool is_sum = shows(cell, decimal, column.sum) && column.nonzero > 0;
        sums += is_sum ? 1 : 0;
        means += shows(cell, decimal, column.sum / column.count) && column.nonzero > 1 ? 1 : 0;
        is_long_sum |= is_sum && column.nonzero >= 5 && column.sum != 0;
        numbers += column.nonzero > 0 ? 1 : 0;
        if (!is_labelled && sums < numbers) {
            return Closing::data;
        }
    }
    if (is_labelled) {
        return sums > 0 || means > 0 || is_out_of_place ? Closing::summary : Closing::maybe_summary;
    }
    return !is_long_sum                                                  ? Closing::data
           : sums > 2 || (sums > 1 && (has_own_word || is_out_of_place)) ? Closing::summary
                                                                         : Closing::maybe_summary;
}

bool has_summary_word(const TableData& table, Index row) {
    return std::ranges::any_of(sequence(std::min<Index>(table.width(), 200)),
                               [&](Index j) { return is_summary_word(table.at(row, j)); });
}

} // namespace

bool is_row_of_units(const Cells& cells, IndexSpan rows, Index position, Index width) {
    if (position + 1 >= std::ssize(rows) || width < 2) {
        return false;
    }
    const Indices below =
        gather(rows.subspan(position + 1), spread(std::ssize(rows) - position - 1, 50));
    std::set<std::string_view> names;
    std::set<std::string_view> units;
    Index named = 0;
    Index filled = 0;
    Index like_units = 0;
    Index over_numbers = 0;
    Index gaps = 0; // dashes above numbers, which a row of data may have too
    for (Index j = 0; j < width; ++j) {
        const std::string_view name = cells.at(rows[position - 1], j);
        const std::string_view cell = cells.at(rows[position], j);
        const bool recurs =
            std::ranges::any_of(below, [&](Index row) { return cells.at(row, j) == cell; });
        if (is_any_number(name) || is_any_number(cell) ||
            (recurs && is_word(cell) && cell != "-")) {
            return false;
        }
        named += !name.empty() && names.insert(name).second ? 1 : 0;
        if (is_word(cell)) {
            ++filled;
            units.insert(cell);
            like_units += looks_like_unit(cell) ? 1 : 0;
            const Index numbers = std::ranges::count_if(
                below, [&](Index row) { return is_any_number(cells.at(row, j)); });
            const bool is_over_numbers = 2 * numbers > std::ssize(below) && !recurs;
            over_numbers += is_over_numbers ? 1 : 0;
            gaps += is_over_numbers && is_no_number(cell) ? 1 : 0;
        }
    }
    // Names fill their row, but for an index, and are distinct. Units leave gaps and repeat.
    const Index lead = cells.at(rows[position - 1], 0).empty() ? 1 : 0;
    return over_numbers > (like_units == filled ? 0 : gaps) && named == width - lead &&
           (2 * like_units > filled || std::ssize(units) < filled ||
            (over_numbers > 1 && filled < width - 1));
}

void drop_closing_rows(TableData& table) {
    // The rows under judgement are compared with those before them all.
    Index end = table.size();
    const auto may_close = [&](Index row) {
        return row == table.size() - 1 || has_summary_word(table, row) ||
               table.cells.width(table.rows[row]) == 1 ||
               (table.width() > 1 && table.at(row, 1).empty()) || is_note(table, row + 1, row);
    };
    while (end > 2 && table.size() - end < most_closing_rows && may_close(end - 1)) {
        --end;
    }
    for (Index row = end; row < table.size(); ++row) {
        if (judge(table, row, end) == Closing::data) {
            end = row + 1;
        }
    }
    for (Index row = table.size() - 1; row >= end; --row) {
        const Closing kind = judge(table, row, end);
        const std::string place =
            fmt::format("{}, line {}", table.file, table.cells.line(table.rows[row]));
        if (kind != Closing::summary && kind != Closing::note) {
            table.warnings.push_back(
                place +
                ": may be a row of totals, but is taken as a sample; delete it if it is not one");
            break;
        }
        table.warnings.push_back(
            fmt::format("{}: is {}, and is left out", place,
                        kind == Closing::note ? "a note" : "a row of totals or averages"));
        table.rows.pop_back();
    }
}

void check_row_lengths(TableData& table, bool may_be_short) {
    // The words in each column of some whole rows, which show where a word belongs.
    std::vector<std::set<std::string_view>> words;
    const auto has_slid = [&](Index row, Index length) {
        if (words.empty()) {
            words.resize(table.width());
            for (const Index other : spread(table.size(), 1000)) {
                for (Index j = 0;
                     j < table.width() && table.cells.width(table.rows[other]) >= table.width();
                     ++j) {
                    words[j].insert(is_any_number(table.at(other, j)) ? "0" : table.at(other, j));
                }
            }
        }
        const std::string_view cell = table.at(row, length - 1);
        const std::string_view last = is_any_number(cell) ? "0" : cell;
        return !is_missing(cell) && words.back().contains(last) &&
               !words[length - 1].contains(last);
    };
    Indices short_lines;
    for (Index row = 0; row < table.size(); ++row) {
        const Index length = table.cells.width(table.rows[row]);
        bool is_wrong = length < table.width() && (!may_be_short || has_slid(row, length));
        for (Index j = table.width(); j < length; ++j) {
            is_wrong |= !table.at(row, j).empty();
        }
        if (is_wrong) {
            fail("{}, line {}: has {} cells, but the table has {} columns", table.file,
                 table.cells.line(table.rows[row]), length, table.width());
        }
        if (length < table.width()) {
            short_lines.push_back(table.cells.line(table.rows[row]));
        }
    }
    if (!short_lines.empty()) {
        table.warnings.push_back(fmt::format("{}, line {}: has fewer than {} cells, and its last "
                                             "ones are taken as missing ({} such rows)",
                                             table.file, short_lines[0], table.width(),
                                             short_lines.size()));
    }
}

void note_gaps(TableData& table, char separator, const Run& run) {
    Index errors = 0;
    std::string first_error;
    bool has_doubted = false;
    for (Index row = 0; row < table.size(); ++row) {
        for (Index between = row > 0 ? table.rows[row - 1] + 1 : table.rows[0];
             between < table.rows[row]; ++between) {
            if (table.cells.at(between, 0).empty()) {
                table.empty_lines.push_back(table.cells.line(between));
            }
        }
    }
    const auto has_lines = [&](Index row) {
        const Index own = table.rows[row];
        return own + 1 == table.cells.rows() ||
               table.cells.line(own + 1) > table.cells.line(own) + 1;
    };
    const auto is_worth_a_look = [&](Index row) {
        const std::string_view whole = table.cells.whole_row(table.rows[row]);
        return has_lines(row) || whole.find('#') != std::string_view::npos ||
               whole.find("Err:") != std::string_view::npos;
    };
    for (const Index row : rows_where(sequence(table.size()), run, is_worth_a_look)) {
        for (Index j = 0; j < table.width(); ++j) {
            const std::string_view cell = table.at(row, j);
            if (is_formula_error(cell) && errors++ == 0) {
                first_error = fmt::format("{}: {}", table.place(row, j), in_quotes(cell));
            }
            const Index breaks = has_lines(row) ? std::ranges::count(cell, '\n') : 0;
            if (breaks > 0 && table.width() > 1 &&
                std::ranges::count(cell, separator) == breaks * (table.width() - 1) &&
                !std::exchange(has_doubted, true)) {
                table.warnings.push_back(
                    fmt::format("{}: a quoted cell runs over {} more lines that look like rows; is "
                                "its first quote a stray one?",
                                table.place(row, j), breaks));
            }
        }
    }
    if (errors > 0) {
        table.warnings.push_back(
            fmt::format("{} is a formula's error, and is taken as missing ({} such cells)",
                        first_error, errors));
    }
}

} // namespace mercer::detail
