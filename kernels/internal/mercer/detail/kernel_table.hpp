#pragma once

#include <mercer/detail/kernel/kernel_node.hpp>

#include <functional>
#include <span>

namespace mercer::detail {

/// Every kernel and rule that has a name in the text form. The parser, `mercer kernels` and the
/// command's help all read this.
std::span<const KernelType* const> kernel_table();

/// Whether any part of the expression has that domain.
bool takes_strings(const Kernel& kernel);
bool takes_graphs(const Kernel& kernel);
bool takes_series(const Kernel& kernel);
bool takes_precomputed(const Kernel& kernel);
bool refuses_negatives(const Kernel& kernel);
/// Whether a model of this kernel holds Fourier frequencies instead of samples.
bool holds_frequencies(const Kernel& kernel);
/// Whether any part of the expression is `KernelType::keeps_units`.
bool keeps_units(const Kernel& kernel);

/// The same kernel or rule, with `change` applied to each of its operands.
Kernel with_operands(KernelNode node, const std::function<Kernel(const Kernel&)>& change);

/// The text form without the numbers that scaling has measured, for people to read.
std::string short_text(const Kernel& kernel);
/// The same, with parameters rounded to four digits, and without long lists.
std::string title_text(const Kernel& kernel);

} // namespace mercer::detail
