#include "text/scanner.hpp"

#include <mercer/detail/indices.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace mercer::detail {

namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_upper(c) || (c >= 'a' && c <= 'z') || c == '_'; }

Index edit_distance(std::string_view a, std::string_view b) {
    Indices row = sequence(std::ssize(b) + 1);
    for (const char letter : a) {
        Index diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const Index replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::size_t Scanner::position() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return text_.size() - rest_.size();
}

bool Scanner::at_number() {
    return !at_end() && (is_digit(rest_[0]) || rest_[0] == '.' || rest_[0] == '-');
}

bool Scanner::take(std::string_view sign) {
    const bool found = rest().starts_with(sign);
    rest_.remove_prefix(found ? sign.size() : 0);
    return found;
}

Scanner Scanner::quoted(std::string_view what) {
    const std::size_t start = position();
    if (!take('\'') && !take('"')) {
        fail_expecting(what);
    }
    const std::size_t end = text_.find(text_[start], start + 1);
    if (end == std::string_view::npos) {
        fail_at(start, "this quote is never closed");
    }
    Scanner inner(text_.substr(0, end));
    inner.rest_.remove_prefix(start + 1);
    rest_ = text_.substr(end + 1);
    return inner;
}

void Scanner::expect(char sign) {
    if (!take(sign)) {
        fail_expecting(fmt::format("'{}'", sign));
    }
}

std::string Scanner::word(std::string_view what) {
    if (at_end() || !is_letter(rest_[0])) {
        fail_expecting(what);
    }
    std::string result;
    for (; !rest_.empty() && (is_letter(rest_[0]) || is_digit(rest_[0])); rest_.remove_prefix(1)) {
        result += is_upper(rest_[0]) ? static_cast<char>(rest_[0] - 'A' + 'a') : rest_[0];
    }
    return result;
}

double Scanner::number() {
    position();
    const auto value = take_number<double>(rest_);
    if (!value) {
        fail_expecting("a finite number");
    }
    return *value;
}

Numbers Scanner::rest_of_list() {
    Numbers list;
    do {
        list.push_back(number());
    } while (take(','));
    expect(']');
    return list;
}

Argument Scanner::argument() {
    if (take('"')) {
        const std::string name(rest_.substr(0, rest_.find('"')));
        rest_.remove_prefix(name.size());
        expect('"');
        return name;
    }
    if (const std::size_t start = position(); !at_end() && is_letter(rest_[0])) {
        const std::string name = word("a number");
        if (name != "median" && name != "neighbours" && name != "scale") {
            fail_at(start, "expected a finite number");
        }
        return name;
    }
    if (!take('[')) {
        return number();
    }
    if (!take('[')) {
        return rest_of_list();
    }
    std::vector<Numbers> rows = {rest_of_list()};
    while (take(',')) {
        expect('[');
        rows.push_back(rest_of_list());
    }
    expect(']');
    return rows;
}

std::string Scanner::column_name() {
    if (rest().starts_with('"') || rest().starts_with('\'')) {
        return std::string(quoted("a column").rest());
    }
    std::string_view name = rest_.substr(0, rest_.find_first_of(",[]()"));
    name = name.substr(0, name.find_last_not_of(" \t\r\n") + 1);
    if (name.empty()) {
        fail_expecting("a column");
    }
    rest_.remove_prefix(name.size());
    return std::string(name);
}

Argument Scanner::columns() {
    Scanner ahead = *this;
    const bool is_list = ahead.take('[');
    if (ahead.at_number() || ahead.take('[')) {
        return argument();
    }
    *this = ahead;
    ColumnNames names = {column_name()};
    while (is_list && take(',')) {
        names.push_back(column_name());
    }
    if (is_list) {
        expect(']');
    }
    return names;
}

void Scanner::fail_at(std::size_t position, std::string_view message) const {
    constexpr std::size_t context = 40;
    const std::size_t first = position > context ? position - context : 0;
    std::string shown(text_.substr(first, 2 * context));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    fail<OptionError>("kernel text, column {}: {}\n  {}\n  {:>{}}", position + 1, message, shown,
                      '^', position - first + 1);
}

void Scanner::fail_expecting(std::string_view what) {
    fail_at(position(), fmt::format("expected {}", what));
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& names) {

    word = word.substr(0, 64);
    const auto distance = [&](std::string_view name) {
        return name.starts_with(word) ? 0 : edit_distance(word, name);
    };
    const std::string_view nearest = *std::ranges::min_element(names, {}, distance);
    if (distance(nearest) <= std::max<Index>(2, std::ssize(word) / 3)) {
        return fmt::format("; did you mean '{}'?", nearest);
    }
    return fmt::format("; the choices are {}", fmt::join(names, ", "));
}

} // namespace mercer::detail
