#pragma once

#include <mercer/gram.hpp>

/// Grams of the same size combine lazily: no entry is computed. The result's kernel is the same
/// combination of their kernels, and `gradient` follows its parameters.
///
/// Grams of one kernel's own values give the Gram of that combined kernel, which is as fast as any.
/// If their samples differ, its samples are `Samples::join` of the distinct ones, in order. A sum
/// or a product with a centred, scaled, repaired or low-rank Gram serves every solver, but `expand`
/// throws DataError, since no one kernel gives its values on new samples.
namespace mercer {

/// Aᵢⱼ + Bᵢⱼ
Gram operator+(const Gram& a, const Gram& b);
/// Aᵢⱼ·Bᵢⱼ
Gram hadamard(const Gram& a, const Gram& b);
/// Throws OptionError unless the factor is above 0.
Gram operator*(double factor, const Gram& gram);
/// The same.
Gram operator*(const Gram& gram, double factor);

} // namespace mercer
