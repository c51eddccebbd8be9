#pragma once

#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/low_rank.hpp>

namespace mercer::detail {

/// The samples on which an approximation's error is measured.
inline constexpr Index error_sample = 1000;

/// The part of the kernel's trace that features on landmarks miss, on that many of their samples.
double missed_trace(const Features& features, const Run& run);

/// `nystroem` on the samples of several processes. The kernel's parameters and the landmarks do not
/// depend on how they are divided.
Gram nystroem_among(std::shared_ptr<const Peers> peers, const Kernel& kernel,
                    const Samples& samples, const NystroemOptions& options, const Control& control);

} // namespace mercer::detail
