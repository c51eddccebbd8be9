#pragma once

#include <mercer/detail/samples/spatial_order.hpp>

/// Nearest neighbours by Euclidean distance. Points are the columns of a matrix.
namespace mercer::detail::gp {

/// A point's position. Lists of neighbours are most of the memory, so it has 32 bits.
using Neighbour = std::int32_t;

/// A k-d tree. Its calls may be concurrent.
class NeighbourTree {
public:
    /// Each point has a label, by which it is found.
    NeighbourTree(arma::mat points, std::vector<Neighbour> labels);
    ~NeighbourTree();

    /// Fills `found` with the nearest of the labels under `limit`, of which there must be enough.
    void find(const double* point, Index limit, std::span<Neighbour> found) const;

private:
    struct Inside;
    std::unique_ptr<const Inside> inside_;
};

/// Points are put in spatial order in groups of this many, so that neighbours are near in memory.
inline constexpr Index spatial_group = 64;

/// For each point in turn, `count` places: first its nearest neighbours among the points of lower
/// rank, and then, if those are too few, unused ones. The ranks are a permutation.
std::vector<Neighbour> earlier_neighbours(const arma::mat& points, IndexSpan ranks, Index count,
                                          const Run& run);

} // namespace mercer::detail::gp
