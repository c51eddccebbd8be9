#pragma once

#include <mercer/detail/indices.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace mercer::detail {

/// How many of `labels` are 0, 1 and so on.
inline Indices cluster_sizes(IndexSpan labels, Index clusters) {
    Indices sizes(clusters);
    for (const Index label : labels) {
        ++sizes.at(label);
    }
    return sizes;
}

/// A warning if one of several clusters has nine tenths of the samples.
inline std::optional<std::string> lopsided_warning(const Indices& sizes) {
    const Index total = std::reduce(sizes.begin(), sizes.end());
    if (sizes.size() < 2 || 10 * std::ranges::max(sizes) < 9 * total) {
        return {};
    }
    return fmt::format(
        "one cluster takes {} of the {} samples, so the others may be only outliers: "
        "scale the features, or widen the kernel",
        std::ranges::max(sizes), total);
}

} // namespace mercer::detail
