#pragma once

#include "gp/search.hpp"

namespace mercer::detail::gp {

/// The landmarks of `gram` were drawn for the starting kernel, and a wide one needs only a few.
/// This adds more, up to the rank that was asked for; or, if an error was, draws them again for a
/// kernel that is learned exactly on a small subset.
void complete_landmarks(Data& data, const Gram& gram, const Kernel& start,
                        const GaussianProcess& options, const Run& run);

} // namespace mercer::detail::gp
