// Columns that are seldom meant as features.
#include <mercer/detail/files.hpp>
#include <mercer/detail/table/roles.hpp>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <set>

namespace mercer::detail {
namespace {

/// Numbers with units, or two spellings that differ only in punctuation.
std::optional<std::string> category_finding(const std::set<std::string_view>& cells) {
    const auto is_measure = [](std::string_view cell) {
        return !cell.empty() && cell[0] >= '0' && cell[0] <= '9';
    };
    if (cells.size() >= 10 && 2 * std::ranges::count_if(cells, is_measure) > std::ssize(cells)) {
        return "looks like numbers among other text, so each value is taken as a category";
    }
    std::map<std::string, std::string_view> spellings;
    for (const std::string_view cell : cells) {
        const std::string key =
            name_key(boost::trim_copy_if(category_key(cell), boost::is_any_of(".,;:!")));
        const auto [first, is_new] = spellings.emplace(key, cell);
        if (!is_new && key.size() > 2 && category_key(cell) != category_key(first->second)) {
            return fmt::format("has {} and {}, which are taken as two categories",
                               in_quotes(first->second), in_quotes(cell));
        }
    }
    return {};
}

} // namespace

bool is_constant(const TableData& table, Index column) {
    Index row = 1;
    while (row < table.size() && table.at(row, column) == table.at(0, column)) {
        ++row;
    }
    return row >= table.size();
}

std::optional<std::string> column_warning(const TableData& table, Index column, Role role) {
    if (role != Role::number && role != Role::category) {
        return {};
    }
    const std::string name = in_quotes(table.names[column]);
    if (role == Role::category && !table.is_numeric(column)) {
        std::set<std::string_view> distinct;
        for (const Index row : spread(table.size(), 1000)) {
            distinct.insert(table.at(row, column));
        }
        if (const auto finding = category_finding(distinct)) {
            return fmt::format("column {} {}", name, *finding);
        }
    }
    if (is_constant(table, column)) {
        return fmt::format("column {} is constant, so it tells nothing; --ignore leaves it out",
                           name);
    }
    if (is_named_as_id(table.names[column])) {
        return fmt::format("column {} looks like an id, which a model may learn by heart; --ignore "
                           "leaves it out",
                           name);
    }
    return {};
}

} // namespace mercer::detail
