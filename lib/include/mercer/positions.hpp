#pragma once

#include <mercer/forward.hpp>

#include <concepts>
#include <initializer_list>
#include <ranges>
#include <span>
#include <vector>

namespace mercer {

/// An argument that lists positions, from 0: `{0, 1, 2}`, or any range of integers, such as a
/// `std::vector<int>`, an `arma::uvec` or the result of `arma::find`. Like a span, it may refer to
/// what it was made from.
class Positions final {
public:
    /// From a list.
    Positions(std::initializer_list<Index> list) : copy_(list), impl_(copy_) {}
    /// From a range.
    template <std::ranges::common_range Range>
        requires std::integral<std::ranges::range_value_t<Range>>
    Positions(const Range& range) {
        if constexpr (std::convertible_to<const Range&, std::span<const Index>>) {
            impl_ = range;
        } else {
            copy_.assign(std::ranges::begin(range), std::ranges::end(range));
            impl_ = copy_;
        }
    }
    /// From an Armadillo expression.
    template <typename Expression>
        requires(!std::ranges::common_range<Expression> &&
                 std::integral<typename Expression::elem_type>)
    Positions(const Expression& expression) {
        const auto& values = expression.eval();
        copy_.assign(values.begin(), values.end());
        impl_ = copy_;
    }
    /// From the first position and the end, or their number.
    template <std::contiguous_iterator First, typename End>
    Positions(First first, End end) : impl_(first, end) {}
    /// It is only ever an argument.
    Positions(const Positions&) = delete;
    /// Likewise.
    Positions& operator=(const Positions&) = delete;

private:
    friend detail::Access;
    std::vector<Index> copy_;
    std::span<const Index> impl_;
};

} // namespace mercer
