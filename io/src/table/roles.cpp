// The part that each column plays.

#include <mercer/detail/files.hpp>
#include <mercer/detail/kernel_columns.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/dates.hpp>
#include <mercer/detail/table/roles.hpp>
#include <mercer/detail/table/units.hpp>

#include <map>
#include <unordered_set>

namespace mercer::detail {
namespace {

constexpr Index judged_rows = 10'000;
/// Wider tables are of pixels and the like, whose numbers need no second look.
constexpr Index most_judged_columns = 200;

/// In lower case. `CustomerID` has two, as `customer_id` has.
std::vector<std::string> words_of_name(std::string_view name) {
    std::vector<std::string> words(1);
    for (char last = 0; const char c : name) {
        const bool is_break = std::string_view(" _-.:()").find(c) != std::string_view::npos;
        if ((is_break || (c >= 'A' && c <= 'Z' && last >= 'a' && last <= 'z')) &&
            !words.back().empty()) {
            words.emplace_back();
        }
        words.back() += is_break ? "" : ascii_lower({&c, 1});
        last = c;
    }
    words.resize(words.size() - (words.size() > 1 && words.back().empty() ? 1 : 0));
    return words;
}

bool is_listed(std::string_view list, const std::string& word) {
    return !word.empty() && list.find(" " + word + " ") != std::string_view::npos;
}

/// Whether the name is of something that is measured in even steps.
bool is_named_as_step(std::string_view name) {
    constexpr std::string_view steps =
        " t x time times timestep timestamp step steps year years yr quarter month months week "
        "weeks day days date hour hours minute minutes second seconds ms period epoch iteration "
        "cycle frame tick age position distance depth height length size dose temperature "
        "wavelength frequency degree angle ";
    return std::ranges::any_of(words_of_name(name),
                               [&](const std::string& word) { return is_listed(steps, word); });
}

/// What some of a column's cells are like.
struct ColumnSample {
    ColumnSample(const TableData& table, Index column) {
        for (const Index row : spread(table.size(), judged_rows)) {
            if (const std::string_view cell = table.at(row, column); !is_no_number(cell)) {
                cells.push_back(cell);
            }
        }
    }
    Index size() const { return std::ssize(cells); }
    Index distinct() const {
        return std::ssize(std::unordered_set<std::string_view>(cells.begin(), cells.end()));
    }
    bool are_dates(bool must_all_be) const {
        const Indices some = spread(size(), must_all_be ? size() : 500);
        const auto is_date = [&](Index k) { return parse_moment(cells[k]).has_value(); };
        return size() > 0 &&
               (must_all_be ? std::ranges::all_of(some, is_date)
                            : 10 * std::ranges::count_if(some, is_date) >= 9 * std::ssize(some));
    }
    /// Empty unless all are whole numbers.
    std::vector<double> whole_numbers() const {
        std::vector<double> numbers;
        for (const std::string_view cell : cells) {
            const double number = to_number<double>(cell).value_or(0.5);
            if (number != std::floor(number)) {
                return {};
            }
            numbers.push_back(number);
        }
        return numbers;
    }

    std::vector<std::string_view> cells;
};

/// Whether distinct whole numbers lie so close together that they must have been counted off.
bool are_counted_off(const ColumnSample& sample, const std::vector<double>& numbers, Index rows) {
    const auto [least, most] = std::ranges::minmax(numbers);
    const bool are_years = least >= 1500 && most <= 2200;
    const double room = (rows < 30 ? 1 : 2) * static_cast<double>(rows);
    return rows >= 10 && most - least < room && !are_years &&
           100 * sample.distinct() >= 98 * sample.size() &&
           10 * sample.size() >= 9 * std::min(rows, judged_rows);
}

Role role_of_numbers(const TableData& table, Index column, bool may_be_id) {
    if (table.width() > most_judged_columns && !is_named_as_id(table.names[column])) {
        return Role::number;
    }
    const ColumnSample sample(table, column);
    const std::vector<double> numbers = sample.whole_numbers();
    if (numbers.empty()) {
        return Role::number;
    }
    const std::string& name = table.names[column];
    const bool has_codes = std::ranges::any_of(sample.cells, is_code);
    if (may_be_id && is_named_as_id(name) && !is_named_as_step(name)) {
        return 5 * sample.distinct() > sample.size() ? Role::id : Role::category;
    }
    if (sample.are_dates(true)) {
        return Role::date;
    }
    const bool is_varied = sample.size() >= 10 && 10 * sample.distinct() > 9 * sample.size();
    if (may_be_id && !is_named_as_step(name) &&
        ((has_codes && is_varied) || are_counted_off(sample, numbers, table.size()))) {
        return Role::id;
    }
    return has_codes && !is_varied ? Role::category : Role::number;
}

/// Whether nearly all the cells are numbers with one of a few units, such as `12 kg` and `0.5lb`.
/// Codes such as `12A` are not, and nor are addresses.
bool has_mixed_units(const ColumnSample& sample) {
    constexpr std::size_t most_units = 4;
    std::unordered_set<std::string_view> units;
    Index measurements = 0;
    for (const std::string_view cell : sample.cells) {
        const std::string_view unit = split_unit(cell).unit;
        if (!unit.empty() && cell.find_first_of(" .,") != std::string_view::npos) {
            units.insert(unit);
            ++measurements;
        }
    }
    return units.size() <= most_units && 10 * measurements >= 9 * sample.size();
}

Role role_of_words(const TableData& table, Index column, bool may_be_id) {
    const ColumnSample sample(table, column);
    if (sample.are_dates(false)) {
        return Role::date;
    }
    const Index distinct = sample.distinct();
    Index gaps = 0;
    Index bytes = 0;
    Index digits = 0;
    for (const std::string_view cell : sample.cells) {
        gaps += std::ranges::count(cell, ' ');
        bytes += std::ssize(cell);
        digits += std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
    }
    const Index size = sample.size();
    const bool is_varied = size >= 10 && 2 * distinct > size;
    // Sequences, and the scripts that have no spaces, are long but hold few digits.
    const bool has_words = 2 * gaps >= size || (bytes >= 24 * size && 10 * digits < bytes);
    if (may_be_id && is_named_as_id(table.names[column]) && 5 * distinct > size && size >= 10) {
        return Role::id;
    }
    // As text or as ids, mixed units would pass unnoticed. Reading them as numbers names the fault.
    if (has_measurements(table, column) || (is_varied && has_mixed_units(sample))) {
        return Role::number;
    }
    if ((has_words && is_varied) || (gaps >= 3 * size && distinct > 50)) {
        return Role::text;
    }
    if (size >= 10 && 10 * distinct > 9 * size) {
        return may_be_id ? Role::id : Role::text;
    }
    return Role::category;
}

Role judge_column(const TableData& table, Index column, bool may_be_id) {
    if (!table.declared_roles.empty() && table.declared_roles[column]) {
        return *table.declared_roles[column];
    }
    return table.is_numeric(column) ? role_of_numbers(table, column, may_be_id)
                                    : role_of_words(table, column, may_be_id);
}

/// The columns that the user has named, each with its role and the flag that gave it.
std::map<Index, std::pair<Role, std::string>> named_roles(const TableData& table,
                                                          const RoleRequest& request) {
    std::map<Index, std::pair<Role, std::string>> named;
    const auto add = [&](const std::string& flag, Role role,
                         const std::vector<std::string>& lists) {
        for (const std::string& list : lists) {
            for (const Index j : table.select(list)) {
                const auto& [former, former_flag] = named.try_emplace(j, role, flag).first->second;
                if (former != role) {
                    fail<OptionError>("column {} is given to both --{} and --{}",
                                      in_quotes(table.names[j]), former_flag, flag);
                }
            }
        }
    };
    const ColumnRoles& given = request.given;
    add("numbers", Role::number, given.numbers);
    add("categories", Role::category, given.categories);
    add("dates", Role::date, given.dates);
    add("text", Role::text, given.text);
    add("ignore", Role::ignored, given.ignore);
    for (const auto& [flag, list] : request.set_aside) {
        add(flag, Role::ignored, {list});
    }
    add("target", Role::target, given.target);
    return named;
}

} // namespace

std::string_view to_string(Role role) {
    constexpr std::array names = {"ignored", "target", "number", "category", "text", "date", "id"};
    return names.at(static_cast<std::size_t>(role));
}

Role role_named(std::string_view name) {
    for (const Role role : {Role::number, Role::category, Role::date, Role::text, Role::ignored}) {
        if (name == to_string(role)) {
            return role;
        }
    }
    fail<OptionError>("the role is '{}', but must be number, category, date, text or ignored",
                      name);
}

Indices with_role(const std::vector<Role>& roles, Role role) {
    Indices columns = sequence(std::ssize(roles));
    std::erase_if(columns, [&](Index j) { return roles[j] != role; });
    return columns;
}

bool is_named_as_id(std::string_view name) {
    const std::vector<std::string> words = words_of_name(name);
    constexpr std::string_view whole_names =
        " index idx key row rownumber rownames rowid no nr # unnamed0 serial ";
    return is_listed(" id uuid guid ", words.back()) || words.front() == "id" ||
           is_listed(whole_names, fmt::to_string(fmt::join(words, "")));
}

bool is_code(std::string_view cell) {
    return cell.size() > 1 && cell[0] == '0' &&
           cell.find_first_not_of("0123456789") == std::string_view::npos;
}

Role usual_role(const TableData& table, Index column) {
    // A column with no name is a row index, or padding.
    return table.names[column].empty() ? Role::ignored : judge_column(table, column, true);
}

Role role_as_feature(const TableData& table, Index column) {
    return judge_column(table, column, false);
}

std::vector<Role> choose_roles(const TableData& table, const RoleRequest& request, const Run& run) {
    const auto named = named_roles(table, request);
    std::vector<Role> roles(table.width());
    run.parallel(table.width(), 100.0 * static_cast<double>(table.size()), [&](Index j) {
        roles[j] = named.contains(j) ? named.at(j).first : usual_role(table, j);
    });
    for (Index j = table.width() - 1;
         j >= 0 && request.needs_target && with_role(roles, Role::target).empty(); --j) {
        roles[j] = roles[j] == Role::ignored || named.contains(j) ? roles[j] : Role::target;
    }
    bool takes_text = false;
    for (const Kernel& kernel : request.kernels) {
        takes_text |= takes_strings(kernel);
        for (const NamedColumn& own : named_columns(kernel)) {
            const Index j = table.select(own.name)[0];
            if (!named.contains(j) && roles[j] != Role::target) {
                roles[j] = own.takes_strings ? Role::text : role_as_feature(table, j);
            }
        }
    }
    if (takes_text && with_role(roles, Role::text).empty()) {
        Indices words = sequence(table.width());
        std::erase_if(words, [&](Index j) {
            return named.contains(j) || (roles[j] != Role::category && roles[j] != Role::id) ||
                   table.is_numeric(j) || (roles[j] == Role::id && is_named_as_id(table.names[j]));
        });
        if (words.size() != 1) {
            fail(
                "{}: a string kernel needs a column of text, but {} could be it ({}): name it with "
                "--text",
                table.file, words.size(), fmt::join(gather(table.names, words), ", "));
        }
        roles[words[0]] = Role::text;
    }
    for (const Index j :
         std::ranges::none_of(roles, is_input) ? with_role(roles, Role::id) : Indices()) {
        roles[j] = role_as_feature(table, j);
    }
    return roles;
}

void require_time_order(const TableData& table) {
    std::optional<Index> falling;
    for (Index j = 0; j < table.width(); ++j) {
        if (role_as_feature(table, j) != Role::date) {
            continue;
        }
        // A table of several series starts again at each one, so single steps are counted.
        const DateOrder order = table.date_order_of(j).value_or(DateOrder::day_first);
        Index rises = 0;
        Index falls = 0;
        for (const Index row : spread(table.size() - 1, 100'000)) {
            const auto own = parse_moment(table.at(row, j));
            const auto next = parse_moment(table.at(row + 1, j));
            rises += own && next && next->in(order) > own->in(order) ? 1 : 0;
            falls += own && next && next->in(order) < own->in(order) ? 1 : 0;
        }
        if (rises > 3 * falls) {
            return;
        }
        falling = falls > 3 * rises ? j : falling;
    }
    if (falling) {
        fail("{}: the dates in column {} run newest first, but time order needs the oldest row "
             "first: sort the table",
             table.file, in_quotes(table.names[*falling]));
    }
}

} // namespace mercer::detail
