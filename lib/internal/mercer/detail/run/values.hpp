#pragma once

#include <mercer/forward.hpp>

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

namespace mercer::detail {

enum class Precision { f32, f64 };

constexpr Index bytes_of(Precision precision) { return precision == Precision::f32 ? 4 : 8; }

/// A view of an array of floats or doubles. Carrying the precision at run time lets kernels and
/// solvers be written, and compiled, once.
struct Values {
    void* data = nullptr;
    Index size = 0;
    Precision precision = Precision::f64;

    Values() = default;
    Values(void* first, Index count, Precision of) : data(first), size(count), precision(of) {}
    explicit Values(std::span<double> values) : data(values.data()), size(std::ssize(values)) {}

    template <typename T> T* as() const { return static_cast<T*>(data); }

    /// Calls `use` with a `float*` or a `double*`.
    template <typename Use> decltype(auto) visit(Use&& use) const {
        return precision == Precision::f32 ? use(as<float>()) : use(as<double>());
    }

    Index bytes() const { return size * bytes_of(precision); }
    Values slice(Index first, Index count) const {
        return {as<std::byte>() + first * bytes_of(precision), count, precision};
    }
    double get(Index i) const {
        return visit([i](auto* values) { return static_cast<double>(values[i]); });
    }
    void set(Index i, double value) const {
        visit([=]<typename T>(T* values) { values[i] = static_cast<T>(value); });
    }
    void zero() const { std::memset(data, 0, bytes()); }
    /// `target` has this precision and at least this size.
    void copy_to(Values target) const { std::memcpy(target.data, data, bytes()); }
};

/// Owns an uninitialised array on a cache-line boundary. A very large one asks for huge pages, and
/// only the pages that are touched count as used.
class Buffer {
public:
    Buffer() = default;
    Buffer(Index size, Precision precision);

    const Values& values() const { return values_; }

private:
    struct Free {
        void operator()(void* memory) const;
    };
    std::unique_ptr<void, Free> memory_;
    Values values_;
};

/// A Buffer on loan from the calling thread's pool, for tile-sized temporaries. Loans nest, so a
/// user's kernel may itself call Mercer.
class Scratch {
public:
    Scratch(Index size, Precision precision);
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    const Values& values() const { return values_; }

private:
    Values values_;
};

} // namespace mercer::detail
