#pragma once

#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail {

/// A number that no earlier call gave. An address would not do as a key, since it is used again
/// once its object is gone.
inline Index new_identity() {
    static std::atomic<Index> last = 0;
    return ++last;
}

/// A user's function with the type that it takes.
template <typename Function> struct Callable : UserFunction {
    Callable(std::type_index takes, Function call)
        : UserFunction{new_identity()}, type(takes), function(std::move(call)) {}

    std::type_index type;
    Function function;
};

/// The builder for the samples as objects of `type`. Throws DataError if they cannot be that.
Builder as_objects(const Builder& x, std::type_index type);

/// The addresses of some samples, which must be objects.
std::vector<const void*> items_of(const Samples& samples, IndexSpan which);

} // namespace mercer::detail
