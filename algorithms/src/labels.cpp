#include <mercer/algorithms/labels.hpp>
#include <mercer/detail/access.hpp>
#include <mercer/detail/indices.hpp>
#include <mercer/detail/require.hpp>

#include <algorithm>

namespace mercer {

namespace {

/// Sets `positions` to each item's place among the distinct items, and returns those, sorted.
template <typename T> std::vector<T> rank(std::span<const T> items, std::vector<Label>& positions) {
    std::vector<T> distinct(items.begin(), items.end());
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    for (const T& item : items) {
        positions.push_back(std::ranges::lower_bound(distinct, item) - distinct.begin());
    }
    return distinct;
}

} // namespace

Labels::Labels(const std::vector<std::string>& names) : names_(rank<std::string>(names, values_)) {}

Labels::Labels(std::vector<Label> values, std::vector<std::string> names)
    : values_(std::move(values)), names_(std::move(names)) {
    for (const Label label : values_) {
        if (!names_.empty() && (label < 0 || label >= std::ssize(names_))) {
            detail::fail("a label is {}, but there are names only for 0 to {}", label,
                         names_.size() - 1);
        }
    }
}

Labels Labels::from_numbers(std::span<const double> numbers) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (!(std::abs(numbers[i]) < 0x1p53)) {
            detail::fail("the label of row {} (numbered from 0) is {}, but must be a number under "
                         "2^53 in size",
                         i, detail::value_text(numbers[i]));
        }
    }
    Labels result;
    if (std::ranges::all_of(numbers, [](double number) { return number == std::floor(number); })) {
        result.values_.assign(numbers.begin(), numbers.end());
    } else {
        for (const double number : rank(numbers, result.values_)) {
            result.names_.push_back(fmt::format("{}", number + 0.0)); // −0 + 0 is 0
        }
    }
    return result;
}

Labels Labels::subset(const Positions& positions) const {
    detail::require_positions(detail::span_of(positions), size());
    return {detail::gather(values_, detail::span_of(positions)), names_};
}

} // namespace mercer
