#include <mercer/detail/files.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/categories.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <map>
#include <set>

namespace mercer::detail {
namespace {

/// Whether a word in lower case is pairs of equal letters, as aa, a/a and aabb are.
bool is_doubled(std::string word) {
    std::erase_if(word, [](char c) { return c == '/' || c == '|' || c == ' '; });
    for (std::size_t k = 0; k < word.size(); k += 2) {
        if (word[k] < 'a' || word[k] > 'z' || word[k] != word[k + 1]) {
            return false;
        }
    }
    return !word.empty();
}

/// The spellings of each value that has several which differ in letter case.
std::map<std::string, std::set<std::string>> case_variants(std::span<const std::string> spellings) {
    std::map<std::string, std::set<std::string>> variants;
    for (const std::string& spelling : spellings) {
        variants[category_key(spelling)].insert(category_key(spelling, true));
    }
    std::erase_if(variants, [](const auto& entry) { return entry.second.size() < 2; });
    return variants;
}

} // namespace

SpellingRule SpellingRule::of(std::span<const std::string> spellings, std::optional<bool> wanted) {
    const auto has_genotypes = [&] {
        return std::ranges::any_of(case_variants(spellings),
                                   [](const auto& entry) { return is_doubled(entry.first); });
    };
    return {wanted ? *wanted : has_genotypes(), true};
}

std::string SpellingRule::key(std::string_view cell) const {
    std::string own = category_key(cell, keeps_case);
    const std::string_view whole =
        std::string_view(own).substr(0, own.size() - (own.ends_with(".0") ? 2 : 0));
    if (!matches_numbers || whole.empty() ||
        whole.find_first_not_of("0123456789") != std::string_view::npos) {
        return own;
    }
    return std::string(whole.substr(std::min(whole.find_first_not_of('0'), whole.size() - 1)));
}

std::optional<std::string> SpellingRule::remark(std::string_view subject,
                                                std::span<const std::string> spellings) const {
    const auto variants = case_variants(spellings);
    if (variants.empty()) {
        return {};
    }
    std::vector<std::string> quoted;
    std::ranges::transform(variants.begin()->second, std::back_inserter(quoted), in_quotes);
    return fmt::format("{} has {:.200}{}, which are {}", subject,
                       fmt::to_string(fmt::join(quoted, ", ")),
                       variants.size() > 1 ? " and the like" : "",
                       keeps_case ? "kept apart; --spellings merge makes them one value"
                                  : "merged into one value; --spellings keep keeps them apart");
}

CategoryValues::CategoryValues(std::vector<std::string> keys, SpellingRule rule)
    : keys_(std::move(keys)), rule_(rule) {
    // A stored model may keep apart spellings that the rule joins, so its own come first.
    for (const bool as_stored : {true, false}) {
        for (std::int32_t k = 0; const std::string& key : keys_) {
            places_.emplace(as_stored ? key : rule_.key(key), k++);
        }
    }
}

std::int32_t CategoryValues::find(std::string_view cell) const {
    auto found =
        places_.find(cell.size() == 1 || rule_.keeps_case ? std::string(cell) : ascii_lower(cell));
    found = found != places_.end() ? found : places_.find(rule_.key(cell));
    return found != places_.end() ? found->second : -1;
}

} // namespace mercer::detail
