#include "structured/term_counts.hpp"
#include "types.hpp"

#include <mercer/kernels/strings.hpp>

#include <utf8proc.h>

#include <set>

namespace mercer {
namespace detail {
namespace {

/// Chinese and Japanese put no spaces between words, so each of their signs counts as one.
bool stands_alone(char32_t symbol) {
    return (symbol >= 0x3040 && symbol <= 0x9FFF) || (symbol >= 0x20000 && symbol <= 0x3FFFF);
}

void find_words(const std::u32string& text, const TermUser& use) {
    std::set<std::u32string> found;
    std::u32string word;
    for (const char32_t symbol : text) {
        const auto point = static_cast<utf8proc_int32_t>(symbol);
        const utf8proc_category_t category = utf8proc_category(point);
        // The categories of letters, marks and numbers come first.
        const bool is_in_word =
            category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
        if (is_in_word && !stands_alone(symbol)) {
            word += static_cast<char32_t>(utf8proc_tolower(point));
            continue;
        }
        found.insert(word);
        word.clear();
        if (is_in_word) {
            found.emplace(1, symbol);
        }
    }
    found.insert(word);
    found.erase(std::u32string());
    std::ranges::for_each(found, use);
}

} // namespace

const KernelType& types::words() {
    static const KernelType type{
        .name = "words",
        .formula = "on strings: the number of different words that both hold, in any letter case",
        .domain = Domain::strings,
        .build = [](KernelNode&, const Builder& x) { return shared_terms(x, "words", find_words); },
    };
    return type;
}

} // namespace detail

Kernel words() { return make_kernel(detail::types::words(), {}); }

} // namespace mercer
