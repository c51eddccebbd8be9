#pragma once

#include <mercer/positions.hpp>

#include <mercer/forward.hpp>

#include <utility>

namespace mercer::detail {

/// The one friend of the public handles.
struct Access {
    template <typename Handle> static const auto& pointer(const Handle& handle) {
        return handle.impl_;
    }
    template <typename Handle, typename Pointer> static Handle wrap(Pointer impl) {
        return Handle(std::move(impl));
    }
};

inline std::span<const Index> span_of(const Positions& positions) {
    return Access::pointer(positions);
}

template <typename Handle> const auto& impl(const Handle& handle) {
    return *Access::pointer(handle);
}

} // namespace mercer::detail
