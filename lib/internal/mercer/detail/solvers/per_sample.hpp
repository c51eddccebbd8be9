#pragma once

#include <mercer/solvers.hpp>

namespace mercer::detail {

/// A number for each sample. Throws DataError, which names `what`, if they are too few or too many.
arma::vec for_samples(const PerSample& given, Index size, std::string_view what);

} // namespace mercer::detail
