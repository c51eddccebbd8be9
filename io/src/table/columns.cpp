#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/columns.hpp>
#include <mercer/detail/table/dates.hpp>
#include <mercer/detail/table/units.hpp>

namespace mercer::detail {
namespace {

/// A block's text stays in the cache while its columns are read in turn.
constexpr Index block_cells = 1 << 15;

/// Numbers some cells' spellings as they first appear.
struct Dictionary {
    std::unordered_map<std::string_view, std::int32_t> codes;
    std::vector<std::pair<std::string_view, Index>> firsts; ///< Each spelling, with its first row.

    std::int32_t code_of(std::string_view cell, Index row) {
        const auto [entry, is_new] =
            codes.try_emplace(cell, static_cast<std::int32_t>(firsts.size()));
        if (is_new) {
            firsts.emplace_back(cell, row);
        }
        return entry->second;
    }
};

double date_at(const TableData& table, Index row, Index place, std::optional<DateOrder> order) {
    const std::string_view cell = table.at(row, place);
    const std::optional<Moment> moment = parse_moment(cell);
    if (!moment && (is_no_number(cell) || cell == "NaT")) {
        return NAN;
    }
    if (!moment) {
        fail("{}: {} is not a date, though the column holds dates. Correct it or leave it empty; "
             "--categories reads a whole column as text",
             table.place(row, place), in_quotes(cell));
    }
    if (!order && moment->day_first != moment->month_first) {
        fail("{}: in {}, the day and the month could be swapped: say which comes first with "
             "--date-order dmy or mdy",
             table.place(row, place), in_quotes(cell));
    }
    const double days = moment->in(order.value_or(DateOrder::day_first));
    if (std::isnan(days)) {
        fail("{}: {} is no date with the {} first, as --date-order or the other dates have it",
             table.place(row, place), in_quotes(cell),
             order == DateOrder::day_first ? "day" : "month");
    }
    return days;
}

/// Gives the blocks' codes of a column one numbering.
void merge_dictionaries(std::span<const Dictionary> blocks, Index block_rows, TypedColumn& column) {
    Dictionary whole;
    for (Index first = 0; const Dictionary& block : blocks) {
        std::vector<std::int32_t> renumbered;
        for (const auto& [spelling, row] : block.firsts) {
            renumbered.push_back(whole.code_of(spelling, row));
        }
        for (const Index end = std::min(first + block_rows, std::ssize(column.codes)); first < end;
             ++first) {
            column.codes[first] = renumbered[column.codes[first]];
        }
    }
    for (const auto& [spelling, row] : whole.firsts) {
        column.spellings.emplace_back(spelling);
        column.first_rows.push_back(row);
    }
}

} // namespace

TypedColumns::TypedColumns(const TableData& table, const std::vector<Role>& roles, IndexSpan places,
                           const std::vector<std::optional<DateOrder>>& orders, const Run& run)
    : file(table.file), names(table.names), has_header(table.has_header), size(table.size()),
      columns(roles.size()) {
    const Index width = std::ssize(roles);
    const Index block_rows = std::max<Index>(block_cells / std::max<Index>(width, 1), 256);
    const Index blocks = divide_up(size, block_rows);
    std::vector<NumberStyle> styles(width);
    std::vector<std::vector<Dictionary>> dictionaries(width);
    run.parallel(width, static_cast<double>(size), [&](Index j) {
        TypedColumn& column = columns[j];
        if (roles[j] == Role::number) {
            column.numbers = blank_matrix(size, 1);
            styles[j] = table.number_style(places[j]);
            column.unit = styles[j].unit;
        } else if (roles[j] == Role::date) {
            column.numbers = blank_matrix(size, 1);
            column.date_order = table.date_order_of(places[j]);
            column.date_order = column.date_order || orders.empty() ? column.date_order : orders[j];
        } else if (roles[j] == Role::category) {
            column.codes.resize(size);
            dictionaries[j].resize(blocks);
        } else if (roles[j] == Role::text) {
            column.texts.resize(size);
        }
    });
    const auto read = [&](Index j, Index block) {
        TypedColumn& column = columns[j];
        const Index first = block * block_rows;
        const Index end = std::min(size, first + block_rows);
        if (roles[j] == Role::number) {
            table.read_numbers(places[j], styles[j], first,
                               {&column.numbers[first], static_cast<std::size_t>(end - first)});
            return;
        }
        for (Index row = first; row < end; ++row) {
            if (roles[j] == Role::date) {
                column.numbers[row] = date_at(table, row, places[j], column.date_order);
            } else if (roles[j] == Role::category) {
                column.codes[row] = dictionaries[j][block].code_of(table.at(row, places[j]), row);
            } else {
                column.texts[row] = table.at(row, places[j]);
            }
        }
    };
    // The error that is reported does not depend on the threads.
    std::vector<std::exception_ptr> errors(blocks);
    run.parallel(blocks, 50.0 * static_cast<double>(std::min(size, block_rows) * width),
                 [&](Index block) {
                     try {
                         for (Index j = 0; j < width; ++j) {
                             if (is_input(roles[j])) {
                                 read(j, block);
                             }
                         }
                     } catch (const DataError&) {
                         errors[block] = std::current_exception();
                     }
                 });
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
    run.parallel(width, static_cast<double>(size),
                 [&](Index j) { merge_dictionaries(dictionaries[j], block_rows, columns[j]); });
}

void TypedColumns::require_unit(Index column, std::string_view name, std::string_view expected,
                                std::string_view source) const {
    if (const std::string& unit = columns[column].unit;
        !unit.empty() && !is_same_unit(unit, expected)) {
        fail("{}: column {} is in {}, but {} in {}: convert its numbers, and leave the unit out",
             file, in_quotes(name), in_quotes(unit),
             expected.empty() ? "had no unit" : "was in " + in_quotes(expected), source);
    }
}

void TypedColumns::append(const TypedColumns& more) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
        TypedColumn& own = columns[j];
        const TypedColumn& other = more.columns[j];
        more.require_unit(static_cast<Index>(j), names[j], own.unit, file);
        own.numbers = arma::join_cols(own.numbers, other.numbers);
        own.texts.insert(own.texts.end(), other.texts.begin(), other.texts.end());
        for (const std::int32_t code : other.codes) {
            own.codes.push_back(code + static_cast<std::int32_t>(own.spellings.size()));
        }
        own.spellings.insert(own.spellings.end(), other.spellings.begin(), other.spellings.end());
        for (const Index row : other.first_rows) {
            own.first_rows.push_back(size + row);
        }
    }
    size += more.size;
}

} // namespace mercer::detail
