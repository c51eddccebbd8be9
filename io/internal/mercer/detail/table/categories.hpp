#pragma once

#include <mercer/detail/indices.hpp>

#include <optional>
#include <string>
#include <unordered_map>

namespace mercer::detail {

/// Which spellings are one value, in one column or among one set of labels.
struct SpellingRule {
    bool keeps_case = false;
    /// Whether a number matches however it is written, as 02116, 2116 and 2116.0 do.
    bool matches_numbers = false;

    /// Letter case is kept if that is `wanted`; and otherwise only if it tells doubled letters
    /// apart, as in the genotypes AA, Aa and aa.
    static SpellingRule of(std::span<const std::string> spellings, std::optional<bool> wanted);
    /// What all the spellings of a value share. It is empty for a missing one.
    std::string key(std::string_view cell) const;
    /// A sentence on the spellings that differ in letter case, if any do. `subject` starts it.
    std::optional<std::string> remark(std::string_view subject,
                                      std::span<const std::string> spellings) const;
};

/// The values of one category.
class CategoryValues {
public:
    CategoryValues() = default;
    CategoryValues(std::vector<std::string> keys, SpellingRule rule);

    /// Sorted.
    const std::vector<std::string>& keys() const { return keys_; }
    /// The cell's place among them, or −1.
    std::int32_t find(std::string_view cell) const;

private:
    std::vector<std::string> keys_;
    SpellingRule rule_;
    std::unordered_map<std::string, std::int32_t> places_;
};

} // namespace mercer::detail
