#pragma once

#include "gp/inference/inference.hpp"
#include "gp/pace.hpp"

/// The parts of the data that a search climbs on, before it pays for the whole.
namespace mercer::detail::gp {

using Stages = std::vector<std::shared_ptr<const Data>>;

/// Beginnings of `order`, each four times as long as the last, up to the whole of it. With
/// landmarks, a small subset for an exact process comes first.
Stages nested_subsets(const Data& data, const Indices& order, Index parameters, Pace pace);

/// Whether the samples are vectors of so few features that they fill their space, as a series or a
/// map does.
bool has_few_dimensions(const Data& data);

/// A random subset of a series or a map hides any detail that is shorter than its gaps. This one
/// has `size` of the rows, in a few dense patches that are spread over the rest. Nothing in more
/// dimensions, where patches are hardly denser.
std::optional<Data> neighbouring_rows(const Data& data, Index size);

} // namespace mercer::detail::gp
