#include "gp/neighbours/tree.hpp"

#include <mercer/detail/indices.hpp>

#include <nanoflann.hpp>

namespace mercer::detail::gp {

// nanoflann calls the members of these two by its own names.
struct PointCloud {
    arma::mat points;

    std::size_t kdtree_get_point_count() const { return points.n_cols; }
    double kdtree_get_pt(std::size_t point, std::size_t axis) const {
        return points.at(axis, point);
    }
    template <typename Box> bool kdtree_get_bbox(Box& /*box*/) const { return false; }
};

namespace {

/// The nearest points so far, in rising distance.
class NearestSoFar {
public:
    NearestSoFar(std::span<const Neighbour> labels, Index limit, std::span<Neighbour> found,
                 double* distances)
        : labels_(labels), limit_(limit), found_(found), distances_(distances) {}

    bool addPoint(double distance, std::uint32_t point) {
        if (labels_[point] >= limit_ || !(distance < reach_)) {
            return true;
        }
        std::size_t place = full() ? size_ - 1 : size_++;
        for (; place > 0 && distances_[place - 1] > distance; --place) {
            distances_[place] = distances_[place - 1];
            found_[place] = found_[place - 1];
        }
        distances_[place] = distance;
        found_[place] = labels_[point];
        // A little short of the last, so that the search does not visit every copy of a point.
        reach_ = full() ? distances_[size_ - 1] * (1 - 1e-15) - 1e-300 : reach_;
        return true;
    }
    double worstDist() const { return reach_; }
    bool full() const { return size_ == found_.size(); }
    void sort() const {}

private:
    std::span<const Neighbour> labels_;
    Index limit_;
    std::span<Neighbour> found_;
    double* distances_;
    std::size_t size_ = 0;
    double reach_ = arma::datum::inf;
};

} // namespace

struct NeighbourTree::Inside {
    Inside(arma::mat points, std::vector<Neighbour> own_labels)
        : cloud{std::move(points)}, labels(std::move(own_labels)),
          tree(static_cast<int>(cloud.points.n_rows), cloud,
               nanoflann::KDTreeSingleIndexAdaptorParams(24)) {}

    PointCloud cloud;
    std::vector<Neighbour> labels;
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, PointCloud>,
                                        PointCloud>
        tree;
};

NeighbourTree::NeighbourTree(arma::mat points, std::vector<Neighbour> labels)
    : inside_(std::make_unique<const Inside>(std::move(points), std::move(labels))) {}

NeighbourTree::~NeighbourTree() = default;

void NeighbourTree::find(const double* point, Index limit, std::span<Neighbour> found) const {
    if (found.empty()) {
        return;
    }
    const Scratch distances(std::ssize(found), Precision::f64);
    NearestSoFar nearest(inside_->labels, limit, found, distances.values().as<double>());
    inside_->tree.findNeighbors(nearest, point, {});
    require_decomposable(nearest.full()); // otherwise a distance has overflowed
}

std::vector<Neighbour> earlier_neighbours(const arma::mat& points, IndexSpan ranks, Index count,
                                          const Run& run) {
    const Index size = std::ssize(ranks);
    std::vector<Neighbour> by_rank(size);
    for (Neighbour point = 0; point < size; ++point) {
        by_rank[ranks[point]] = point;
    }
    // Each tree has the points under some rank, and serves the upper half of them. So at least half
    // of the points that a search meets are earlier ones.
    Indices ends;
    for (Index end = size; end > 1; end /= 2) {
        ends.push_back(end);
    }
    std::vector<std::optional<NeighbourTree>> trees(ends.size());
    run.parallel(std::ssize(ends), 100 * static_cast<double>(size), [&](Index level) {
        run.check();
        Indices members = sequence(size);
        std::erase_if(members, [&](Index point) { return ranks[point] >= ends[level]; });
        const Indices labels = gather(ranks, members);
        trees[level].emplace(points.cols(to_uvec(members)),
                             std::vector<Neighbour>(labels.begin(), labels.end()));
    });
    constexpr Index step = 512;
    std::vector<Neighbour> all(size * count);
    run.parallel(
        divide_up(size, step), 300.0 * step * static_cast<double>(count), [&](Index piece) {
            run.check();
            for (Index point = piece * step; point < std::min(size, (piece + 1) * step); ++point) {
                const Index rank = ranks[point];
                if (rank == 0) {
                    continue;
                }
                const Index level =
                    std::ranges::count_if(ends, [=](Index end) { return end > rank; });
                const std::span own = std::span(all).subspan(point * count, std::min(count, rank));
                trees[level - 1]->find(points.colptr(point), rank, own);
                std::ranges::transform(own, own.begin(), [&](Neighbour k) { return by_rank[k]; });
            }
        });
    return all;
}

} // namespace mercer::detail::gp
