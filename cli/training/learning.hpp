#pragma once

#include "flags.hpp"

#include <mercer/detail/front_end.hpp>

namespace mercer::cli {

/// `--learn`, and the flags that go with it or with a Gaussian process.
std::vector<Flag> learning_flags();
/// Whether the kernel is learned, by the algorithm itself or before it.
bool is_learning(const Flags& flags, const detail::Algorithm& algorithm);
/// Throws OptionError for one of those flags that is malformed, or would do nothing.
void check_learning_flags(const Flags& flags, const detail::Algorithm& algorithm);
KernelLearningOptions learning_options(const Flags& flags);

} // namespace mercer::cli
