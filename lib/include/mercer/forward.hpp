#pragma once

#include <cstddef>
#include <cstdint>

// Such a program would link, and then read the library's matrices with another layout.
#ifdef ARMA_32BIT_WORD
#error "Mercer needs Armadillo's 64-bit indices: build without ARMA_32BIT_WORD"
#endif

// Armadillo takes seconds to compile, so the headers only name its types.
// <mercer/mercer.hpp> includes it.
namespace arma {
template <typename Element> class Mat;
template <typename Element> class Col;
template <typename Element> class SpMat;
} // namespace arma

namespace mercer {

/// Every size, count and position. Positions start at 0. It has 64 bits, and is the type that
/// `std::ssize` gives, which `std::int64_t` is not on every system.
using Index = std::ptrdiff_t;
static_assert(sizeof(Index) == sizeof(std::int64_t), "Mercer needs a 64-bit system");

namespace detail {
struct Access;

/// The first member of every options aggregate. It rules out positional initialization, so that
/// options are always given by name: `Svc{.c = 10}`. It is not [[no_unique_address]], which
/// crashes Clang 14 on constant options.
struct ByName {};
} // namespace detail

} // namespace mercer
