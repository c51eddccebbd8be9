#pragma once

#include <mercer/samples.hpp>

namespace mercer::detail {

/// The code points of sample `i`. Throws DataError unless it is a string in UTF-8.
std::u32string symbols_of(const Samples& samples, Index i);

} // namespace mercer::detail
