#pragma once

#include <mercer/detail/samples/storage.hpp>

/// Graphs and series, to and from the forms that they are kept in.
namespace mercer::detail {

inline constexpr Index most_nodes = 10'000'000;
inline constexpr Index most_steps = 1'000'000;

/// Throws a DataError that does not say which graph it is.
AdjacencyLists to_lists(const LabelledGraph& graph);
/// With each edge once.
LabelledGraph to_edges(const AdjacencyLists& graph);

/// Adds a series that has `rows.channels` values for each step, less any padding. Throws a
/// DataError that does not say which series it is, and counts steps from `first_step`.
void add_series(SeriesRows& rows, std::vector<double> values, Index first_step);

/// One kind's item for sample `i`.
template <typename Rows> const auto& item_at(const Samples& samples, Index i) {
    return storage_if<Rows>(samples)->items[impl(samples).place(i)];
}

/// Series of one length as dense vectors. Throws DataError if the lengths differ.
Samples series_as_vectors(const Samples& series);
/// Series of one channel, each with its number of `first_steps` put in front.
Samples with_first_steps(const Samples& series, std::span<const double> first_steps);
/// Each dense vector as a series of that many channels.
Samples vectors_as_series(const Samples& vectors, Index channels);

} // namespace mercer::detail
