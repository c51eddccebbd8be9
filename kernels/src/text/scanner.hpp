#pragma once

#include <mercer/detail/kernel/kernel_node.hpp>

namespace mercer::detail {

/// Reads the words, numbers and lists of a kernel's text, and words its errors.
class Scanner {
public:
    explicit Scanner(std::string_view text) : text_(text), rest_(text) {}

    /// The place of the next token.
    std::size_t position();
    bool at_end() { return position() == text_.size(); }
    bool at_number();
    /// What is left, from the next token.
    std::string_view rest() { return text_.substr(position()); }
    /// Takes `sign` if it comes next.
    bool take(char sign) { return take({&sign, 1}); }
    bool take(std::string_view sign);
    /// Takes a text in single or double quotes, and gives a scanner for it whose errors point into
    /// this one's text.
    Scanner quoted(std::string_view what);
    void expect(char sign);
    /// In lower case.
    std::string word(std::string_view what);
    double number();
    /// A number, a quoted name, a list or a list of lists.
    Argument argument();
    /// A list of numbers; or else of names, which need quotes only if they hold a comma or a
    /// bracket. One name alone needs no list.
    Argument columns();

    /// Throws OptionError, pointing at `position`.
    [[noreturn]] void fail_at(std::size_t position, std::string_view message) const;
    [[noreturn]] void fail_expecting(std::string_view what);

private:
    Numbers rest_of_list();
    std::string column_name();

    std::string_view text_;
    std::string_view rest_;
};

/// "; did you mean 'x'?" for a name near `word`, or else a list of them all.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& names);

} // namespace mercer::detail
