#pragma once

#include <mercer/kernel.hpp>

/// Kernels on `Samples::graphs` and `Samples::series`. Each factory throws OptionError for a
/// parameter out of range. Those on graphs are not normalised; `normalize` does that.
namespace mercer {

/// For `weisfeiler_lehman` and `wl_assignment`.
struct WeisfeilerLehmanOptions {
    detail::ByName by_name = {};
    Index iterations = 3;     ///< From 0 to 1,000.
    bool edge_labels = false; ///< Whether a neighbour counts together with its edge's label.
};

/// The sum over rounds 0 to `iterations` of the dot product of the counts of colours. A node's
/// first colour is its label, and each later one is its last with the multiset of its neighbours'.
Kernel weisfeiler_lehman(const WeisfeilerLehmanOptions& options = {});

/// The same with Σ min for the dot product: the value of the best assignment of nodes to nodes.
Kernel wl_assignment(const WeisfeilerLehmanOptions& options = {});

/// The dot product of the counts of (label, label, distance) over ordered pairs of distinct,
/// connected nodes. A graph may have 100,000 nodes.
Kernel shortest_path();

/// For `global_alignment`.
struct GlobalAlignmentOptions {
    detail::ByName by_name = {};
    /// By default, the median distance between time points × √(the median length).
    std::optional<double> sigma = {};
    /// If above 0, g for steps s and t is multiplied by max(0, 1 − |s − t|/band).
    Index band = 0;
};

/// The sum over all alignments of Π g/(2 − g), with g = exp(−‖xₛ − zₜ‖²/2σ²), divided by
/// √(k(x, x)·k(z, z)). Without a band, a series may have 100,000 steps.
Kernel global_alignment(const GlobalAlignmentOptions& options = {});

} // namespace mercer
