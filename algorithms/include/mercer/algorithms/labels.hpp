#pragma once

#include <mercer/positions.hpp>

#include <concepts>
#include <initializer_list>
#include <ranges>
#include <span>
#include <string>
#include <vector>

namespace mercer {

/// A class or a cluster.
using Label = Index;

/// The class of each sample, with an optional table of names.
class Labels final {
public:
    /// From any range of integers, such as `std::vector<int>` or `arma::uvec`.
    template <std::ranges::common_range Range>
        requires(std::integral<std::ranges::range_value_t<Range>> &&
                 !std::convertible_to<const Range&, std::string_view>)
    Labels(const Range& values) : values_(std::ranges::begin(values), std::ranges::end(values)) {}
    /// From a list, such as `{1, -1, 1}`.
    Labels(std::initializer_list<Label> values) : values_(values) {}
    /// Each label is the position of its name among the distinct names, sorted.
    Labels(const std::vector<std::string>& names);
    /// Each label is a position in `names`, unless that is empty. Throws DataError if one is not.
    Labels(std::vector<Label> values, std::vector<std::string> names);
    /// Whole numbers are the labels themselves. If any is not whole, labels are positions among the
    /// distinct numbers, sorted, and the numbers are their names. Throws DataError for NaN and for
    /// numbers past 2⁵³, which a double cannot tell apart.
    static Labels from_numbers(std::span<const double> numbers);

    /// The number of samples.
    Index size() const { return std::ssize(values_); }
    /// One label per sample.
    const std::vector<Label>& values() const { return values_; }
    /// `names()[label]`; empty if labels stand for themselves.
    const std::vector<std::string>& names() const { return names_; }

    /// The labels at `positions`, with the same names. Throws DataError if one is out of range.
    Labels subset(const Positions& positions) const;

private:
    Labels() = default;

    std::vector<Label> values_;
    std::vector<std::string> names_;
};

} // namespace mercer
