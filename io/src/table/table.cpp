// A table's columns.
#include "table/short_decimal.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/dates.hpp>
#include <mercer/detail/table/roles.hpp>
#include <mercer/detail/table/units.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer {
namespace detail {

std::string TableData::place(Index row, Index column) const {
    return fmt::format("{}, line {}, column {}", file, cells.line(rows[row]),
                       has_header ? in_quotes(names[column]) : names[column]);
}

bool TableData::is_numeric(Index column) const {
    if (!declared_roles.empty() && declared_roles[column]) {
        return declared_roles[column] == Role::number;
    }
    Index lead = 0;
    for (const Index row : spread(size(), 2000)) {
        lead += is_any_number(at(row, column)) ? 1 : is_no_number(at(row, column)) ? 0 : -1;
    }
    return lead >= 0;
}

NumberStyle TableData::number_style(Index column) const {
    const std::string_view unit = unit_of(*this, column);
    std::optional<char> own;
    for (Index row = 0; row < std::min<Index>(size(), 1000) && !own && !is_decimal_given; ++row) {
        own = proven_decimal(unit.empty() ? at(row, column) : split_unit(at(row, column)).number);
    }
    return {own ? own : decimal, unit};
}

double TableData::number_at(Index row, Index column, const NumberStyle& style) const {
    const std::optional<char> mark = style.decimal;
    std::string_view cell = at(row, column);
    if (!style.unit.empty()) {
        const Measurement parts = split_unit(cell);
        if (!suits_unit(parts, style.unit)) {
            fail("{}: {} is not a number in {}, as the column's first is. Give them all one unit; "
                 "--categories or --text reads a whole column as words",
                 place(row, column), in_quotes(cell), in_quotes(style.unit));
        }
        cell = parts.number;
    }
    if (const auto plain = mark == '.' ? to_number<double>(cell) : std::nullopt;
        plain || cell.empty()) {
        return plain.value_or(NAN);
    }
    if (!mark && cell.find_first_of(doubtful_marks) != std::string_view::npos &&
        !proven_decimal(cell) && is_any_number(cell)) {
        fail("{}: {} could have a decimal mark or a mark for thousands: say which with --decimal",
             place(row, column), in_quotes(cell));
    }
    const auto number = cell_number(cell, mark.value_or('.'));
    if (!number && !is_no_number(cell)) {
        // A frame's column of flags is written as words.
        if (const std::string word = ascii_lower(cell); word == "true" || word == "false") {
            return word == "true" ? 1 : 0;
        }
        if (!is_numeric(column)) {
            fail("{}: {} is not a finite number, but numbers are needed here", place(row, column),
                 in_quotes(cell));
        }
        fail("{}: {} is not a finite number{}. Correct it or leave it empty; --categories reads a "
             "whole column as text",
             place(row, column), in_quotes(cell),
             is_any_number(cell) ? " with the decimal mark that the rest have"
                                 : ", though the column holds numbers");
    }
    return number.value_or(NAN);
}

void TableData::read_numbers(Index column, const NumberStyle& style, Index first,
                             std::span<double> out) const {
    // While the mark is not known, a cell that has one is doubtful. No cell holds a zero byte.
    const char mark = style.decimal.value_or('\0');
    const bool is_bare = style.unit.empty();
    for (Index k = 0; k < std::ssize(out); ++k) {
        const double plain = is_bare ? short_decimal(at(first + k, column), mark) : NAN;
        out[k] = std::isnan(plain) ? number_at(first + k, column, style) : plain;
    }
}

std::vector<double> TableData::numbers(Index column) const {
    std::vector<double> result(size());
    read_numbers(column, number_style(column), 0, result);
    return result;
}

std::optional<DateOrder> TableData::date_order_of(Index column) const {
    // After many dates that need no order, as ISO's do not, the rest are taken to be alike.
    constexpr Index enough_plain = 1000;
    bool is_needed = false;
    for (Index row = 0, plain = 0;
         row < size() && !date_order && (is_needed || plain < enough_plain); ++row) {
        const Moment moment = parse_moment(at(row, column)).value_or(Moment{NAN, NAN});
        if (std::isnan(moment.day_first) != std::isnan(moment.month_first)) {
            return std::isnan(moment.month_first) ? DateOrder::day_first : DateOrder::month_first;
        }
        // The first of January reads alike both ways, and a sorted table may start with many.
        plain += moment.day_first == moment.month_first && row > 0 &&
                         at(row, column).substr(0, 10) != at(row - 1, column).substr(0, 10)
                     ? 1
                     : 0;
        is_needed |= moment.day_first != moment.month_first && !std::isnan(moment.day_first);
    }
    return date_order;
}

Table TableData::subset(IndexSpan positions) const {
    TableData part = *this;
    part.rows = gather(rows, positions);
    return Access::wrap<Table>(std::make_shared<const TableData>(std::move(part)));
}

ColumnIndex::ColumnIndex(const TableData& table) : table_(table) {
    for (Index j = 0; j < table.width(); ++j) {
        by_name_[table.names[j]].push_back(j);
        by_key_[name_key(table.names[j])].push_back(j);
    }
}

std::optional<Index> ColumnIndex::find(std::string_view name) const {
    const auto exact = by_name_.find(std::string(name));
    const auto similar = by_key_.find(name_key(name));
    if (similar == by_key_.end()) {
        return {};
    }
    const Indices& matches = exact != by_name_.end() ? exact->second : similar->second;
    if (matches.size() > 1) {
        fail("{}: columns {} and {} are both named {}: rename one", table_.file, matches[0] + 1,
             matches[1] + 1, in_quotes(name));
    }
    return matches[0];
}

Indices TableData::select(std::string_view list) const {
    const ColumnIndex index(*this);
    if (const auto whole = index.find(list)) { // a name may hold commas
        return {*whole};
    }
    std::vector<std::string> items;
    boost::split(items, list, [](char c) { return c == ',' || c == '\n'; });
    Indices columns;
    for (const std::string& item : items) {
        const auto named = index.find(item);
        const Index column =
            named.value_or(to_number<Index>(boost::trim_copy(item)).value_or(0) - 1);
        if (column < 0 || column >= width()) {
            fail("{}: has no column {}. Give a number from 1 to {}{}", file, in_quotes(item),
                 width(),
                 has_header ? fmt::format(", or one of: {:.400}",
                                          fmt::format("{}", fmt::join(names, ", ")))
                            : "; it has no header");
        }
        columns.push_back(column);
    }
    return columns;
}

} // namespace detail

Table::Table(std::vector<std::string> names, const std::vector<std::vector<std::string>>& rows) {
    detail::TableData table{"the table", {}, detail::sequence(std::ssize(rows)), std::move(names)};
    detail::CellWriter cells;
    for (Index line = 1; const auto& row : rows) {
        if (std::ssize(row) != table.width()) {
            detail::fail("a row has {} cells, but there are {} names", row.size(), table.width());
        }
        for (const std::string& cell : row) {
            cells.add(cell);
        }
        cells.end_row(line++);
    }
    table.cells = std::move(cells).finish();
    impl_ = std::make_shared<const detail::TableData>(std::move(table));
}

Index Table::size() const { return impl_->size(); }

const std::vector<std::string>& Table::names() const { return impl_->names; }

std::string_view Table::cell(Index row, Index column) const {
    if (row < 0 || row >= size() || column < 0 || column >= impl_->width()) {
        detail::fail("cell ({}, {}) is outside the {} by {} table, numbered from 0", row, column,
                     size(), impl_->width());
    }
    return impl_->at(row, column);
}

arma::mat Table::numbers(const std::vector<std::string>& columns) const {
    detail::Indices places;
    for (const std::string& name : columns) {
        std::ranges::copy(impl_->select(name), std::back_inserter(places));
    }
    arma::mat result(size(), places.size());
    for (arma::uword j = 0; j < places.size(); ++j) {
        result.col(j) = arma::vec(impl_->numbers(places[j]));
    }
    return result;
}

} // namespace mercer
