#include "gp/subsets.hpp"

#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail::gp {
namespace {

constexpr Index most_patch_features = 4;
constexpr Index patches = 6;

} // namespace

Stages nested_subsets(const Data& data, const Indices& order, Index parameters, Pace pace) {
    const auto first = [&](Index size) {
        return data.subset({order.begin(), order.begin() + size});
    };
    Stages stages;
    // A subset must have enough samples to tell the parameters and landmarks apart. A few steps on
    // it can fit less of its noise.
    const Index each = pace == Pace::brisk ? 4 : 12;
    const Index least = std::max<Index>({200, each * parameters, 2 * std::ssize(data.landmarks)});
    for (Index size = std::ssize(order); stages.empty() || size >= least; size /= 4) {
        stages.insert(stages.begin(), std::make_shared<const Data>(first(size)));
    }
    // Far from its peak, the sparse bound rewards switching features off. So it starts from an
    // exact process's peak.
    if (!data.landmarks.empty()) {
        Data exact = first(std::min(std::ssize(order), std::max<Index>(400, 12 * parameters)));
        exact.landmarks.clear();
        stages.insert(stages.begin(), std::make_shared<const Data>(std::move(exact)));
    }
    return stages;
}

bool has_few_dimensions(const Data& data) {
    return is_vectors(data.all) && data.all.features() <= most_patch_features;
}

std::optional<Data> neighbouring_rows(const Data& data, Index size) {
    if (!has_few_dimensions(data) || data.size() < 2 * size) {
        return {};
    }
    arma::mat x = data.own_samples().to_matrix();
    x.each_row() -= arma::mean(x, 0);
    x = arma::normalise(x, 2, 0);
    const auto distances_from = [&](arma::uword row) -> arma::vec {
        return arma::sum(arma::square(x.each_row() - x.row(row)), 1);
    };
    // Each patch lies around the row that is farthest from those before it.
    arma::vec to_patches = arma::sum(arma::square(x), 1);
    std::vector<bool> is_taken(data.size());
    Indices chosen;
    for (Index patch = 0; patch < patches; ++patch) {
        const arma::vec distances = distances_from(to_patches.index_max());
        to_patches = patch == 0 ? distances : arma::vec(arma::min(to_patches, distances));
        Indices free = sequence(data.size());
        std::erase_if(free, [&](Index row) { return is_taken[row]; });
        const auto end = free.begin() + size / patches;
        std::ranges::partial_sort(free, end, {},
                                  [&](Index row) { return std::pair(distances[row], row); });
        std::for_each(free.begin(), end, [&](Index row) { is_taken[row] = true; });
        chosen.insert(chosen.end(), free.begin(), end);
    }
    Data result = data.subset(std::move(chosen));
    result.landmarks.clear();
    return result;
}

} // namespace mercer::detail::gp
