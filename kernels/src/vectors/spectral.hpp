#pragma once

#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/run/random.hpp>

/// What the kernels' spectral laws share.
namespace mercer::detail {

/// k(x, x). Throws OptionError unless the kernel is shift-invariant.
double mass_of(const Kernel& kernel);
/// Adds a draw from its law to `omega`.
void add_frequency(const Kernel& kernel, std::span<double> omega, Generator& random,
                   const Run& run);
/// Adds a draw for each operand: the law of their product.
void add_operands_frequencies(const KernelNode& node, std::span<double> omega, Generator& random,
                              const Run& run);
/// The law of a rule that divides the features by its `scales`.
void add_scaled_frequency(const KernelNode& node, std::span<double> omega, Generator& random,
                          const Run& run);
void add_normal(std::span<double> omega, double variance, Generator& random);

} // namespace mercer::detail
