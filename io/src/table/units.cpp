#include <mercer/detail/table/units.hpp>

#include <locale>
#include <set>

namespace mercer::detail {
namespace {

constexpr std::string_view digits = "0123456789";

/// It starts with a letter, or with a sign such as °, and holds no separator of cells.
bool may_be_unit(std::string_view text) {
    constexpr std::size_t longest_unit = 12;
    return !text.empty() && text.size() <= longest_unit &&
           (std::isalpha(text[0], std::locale::classic()) ||
            static_cast<unsigned char>(text[0]) >= 0x80) &&
           text.find_first_of(",;|\t") == std::string_view::npos;
}

std::string unit_key(std::string_view unit) {
    std::string key = ascii_lower(unit);
    if (key.size() > 2 && key.ends_with('s')) {
        key.pop_back();
    }
    // Before the symbol of a unit, a capital M is mega and a small one milli.
    if (unit.starts_with('M') && key.size() <= 3) {
        key[0] = 'M';
    }
    return key;
}

bool is_zero(std::string_view number) {
    return number.starts_with('0') && number.find_first_not_of("0.,") == std::string_view::npos;
}

} // namespace

Measurement split_unit(std::string_view cell) {
    // A unit with a digit of its own, as in `80 m2`, stands apart.
    const std::size_t last_digit = cell.find_last_of(digits);
    for (const std::size_t start : {last_digit + 1, cell.rfind(' ') + 1}) {
        const Measurement parts{Cells::trimmed(cell.substr(0, start)),
                                Cells::trimmed(cell.substr(start))};
        if (start > 0 && may_be_unit(parts.unit) &&
            (is_any_number(parts.number) || is_missing(parts.number)) && !is_any_number(cell)) {
            return parts;
        }
    }
    return {cell, {}};
}

bool is_same_unit(std::string_view first, std::string_view second) {
    return first == second || unit_key(first) == unit_key(second);
}

bool suits_unit(const Measurement& cell, std::string_view unit) {
    return is_same_unit(cell.unit, unit) ||
           (cell.unit.empty() && (is_zero(cell.number) || is_no_number(cell.number)));
}

std::string_view unit_of(const TableData& table, Index column) {
    // Sparse data has long runs of zeros, which are not worth a pass of their own.
    constexpr Index most_zeros = 1000;
    for (Index row = 0, zeros = 0; row < table.size() && zeros < most_zeros; ++row) {
        const std::string_view cell = table.at(row, column);
        if (is_zero(cell)) {
            ++zeros;
        } else if (!is_no_number(cell)) {
            return split_unit(cell).unit;
        }
    }
    return {};
}

bool has_measurements(const TableData& table, Index column) {
    constexpr std::size_t most_categories = 5;
    const std::string_view unit = unit_of(table, column);
    std::set<std::string_view> numbers;
    for (Index row = 0; row < table.size() && !unit.empty(); ++row) {
        const Measurement cell = split_unit(table.at(row, column));
        if (!suits_unit(cell, unit)) {
            return false;
        }
        if (numbers.size() <= most_categories && !is_no_number(cell.number)) {
            numbers.insert(cell.number);
        }
    }
    return numbers.size() > most_categories;
}

} // namespace mercer::detail
