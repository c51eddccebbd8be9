// What a cell says.
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <boost/algorithm/string.hpp>

#include <utf8proc.h>

namespace mercer::detail {
namespace {

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

/// In Unicode's form NFKC, and without invisible marks or padding. Text that is not UTF-8 stays as
/// it is.
std::string normalized(std::string_view text, int options = 0) {
    utf8proc_uint8_t* mapped = nullptr;
    const auto size = utf8proc_map(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
        static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE |
                                       UTF8PROC_IGNORE | options));
    const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
    return boost::trim_copy(
        std::string(size < 0 ? text : std::string_view(reinterpret_cast<char*>(mapped), size)),
        std::locale::classic());
}

std::string folded(std::string_view text) {
    return is_ascii(text) ? ascii_lower(text) : normalized(text, UTF8PROC_CASEFOLD);
}

/// Removes the marks between groups of three digits. Returns whether they were all in such places.
bool ungroup(std::string& text, char decimal) {
    const std::size_t end =
        std::min(text.find_first_of(std::string{decimal, 'e', 'E'}), text.size());
    const std::string marks = {decimal == '.' ? ',' : '.', ' ', '\''};
    const std::size_t start = text.find_first_not_of("+-");
    const std::size_t first = text.find_first_of(marks);
    if (first == std::string::npos) {
        return true;
    }
    if (first >= end || first == start || first - start > 3 || text[start] == '0' ||
        (end - first) % 4 != 0) {
        return false;
    }
    for (std::size_t at = end; at > first; at -= 4) {
        if (text[at - 4] != text[first]) {
            return false;
        }
    }
    const auto removed = std::erase(text, char{text[first]});
    return removed == (end - first) / 4;
}

} // namespace

std::string ascii_lower(std::string_view text) {
    std::string result(text);
    std::ranges::for_each(
        result, [](char& c) { c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
    return result;
}

bool is_formula_error(std::string_view cell) {
    if (cell.size() < 3 || cell.size() > 20 || (cell[0] != '#' && cell[0] != 'E')) {
        return false;
    }
    // Excel's are capitals between # and ! or ?, in any language. LibreOffice's are numbered.
    const bool is_excels =
        cell[0] == '#' && (cell.back() == '!' || cell.back() == '?') &&
        std::ranges::none_of(cell, [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); });
    return is_excels || cell == "#NV" || cell == "#N/D" ||
           (cell.starts_with("Err:") && to_number<Index>(cell.substr(4)));
}

bool is_missing(std::string_view cell) {
    return (cell.size() <= 4 && std::ranges::count(missing_words, ascii_lower(cell)) > 0) ||
           is_formula_error(cell);
}

bool is_no_number(std::string_view cell) {
    constexpr std::array<std::string_view, 6> marks = {"-", "--",  "\xE2\x80\x93", "\xE2\x80\x94",
                                                       ".", "none"};
    return is_missing(cell) ||
           (cell.size() <= 4 && std::ranges::count(marks, ascii_lower(cell)) > 0);
}

std::optional<double> cell_number(std::string_view cell, char decimal) {
    if (const auto plain = to_number<double>(cell);
        plain && (decimal == '.' || cell.find('.') == std::string_view::npos)) {
        return plain;
    }
    const bool is_full_width = cell.find("\xEF\xBC") != std::string_view::npos;
    if (cell.size() > 64 ||
        (cell.find_first_of("0123456789") == std::string_view::npos && !is_full_width)) {
        return {};
    }
    std::string text = is_full_width ? normalized(cell) : std::string(cell);
    if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
        text.front() = '-';
        text.pop_back();
    }
    for (const auto& [from, to] : {std::pair{"\xC2\xA0", " "},
                                   {"\xE2\x80\xAF", " "},
                                   {"\xE2\x88\x92", "-"},
                                   {"$", ""},
                                   {"\xE2\x82\xAC", ""},
                                   {"\xC2\xA3", ""}}) {
        boost::replace_all(text, from, to);
    }
    const bool is_percent = text.ends_with('%');
    text.resize(text.size() - (is_percent ? 1 : 0));
    boost::trim(text, std::locale::classic());
    if (!ungroup(text, decimal)) {
        return {};
    }
    std::ranges::replace(text, decimal, '.');
    return to_number<double>(is_percent ? text + "e-2" : text);
}

bool is_any_number(std::string_view cell) {
    return cell_number(cell, '.') || cell_number(cell, ',');
}

std::optional<char> proven_decimal(std::string_view cell) {
    if (cell.find_first_of(".,") == std::string_view::npos) {
        return {};
    }
    const bool with_point = cell_number(cell, '.').has_value();
    return with_point == cell_number(cell, ',').has_value() ? std::nullopt
                                                            : std::optional(with_point ? '.' : ',');
}

std::string category_key(std::string_view cell, bool keeps_case) {
    const std::string text = is_ascii(cell) ? std::string(cell) : normalized(cell);
    const auto starts_letter = [](char c) {
        return (static_cast<unsigned char>(c) & 0xC0) != 0x80;
    };
    return is_missing(text)                                                ? std::string()
           : keeps_case || std::ranges::count_if(text, starts_letter) == 1 ? text
                                                                           : folded(text);
}

std::string name_key(std::string_view name) {
    std::string key = folded(name);
    std::erase_if(
        key, [](char c) { return std::string_view(" _-\r\n").find(c) != std::string_view::npos; });
    return key;
}

} // namespace mercer::detail
