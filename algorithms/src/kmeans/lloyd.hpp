#pragma once

#include "kmeans/sums.hpp"
#include "supervision.hpp"

#include <mercer/algorithms/kmeans.hpp>

namespace mercer::detail::kmeans {

using Assignment = std::vector<std::int32_t>;

struct Restart {
    Generator random;
    Assignment members; ///< The cluster whose sum each sample is in; −1 for none.
    Assignment nearest;
    arma::vec distances;    ///< Squared, to the nearest mean.
    arma::vec masses = {};  ///< Each cluster's weight.
    arma::vec squares = {}; ///< ‖μ‖²
    std::vector<double> objectives = {};
    double gap = 1;
};

/// A weighted draw of a Gram's samples, on which every clustering has about its true objective.
struct Coreset {
    Indices rows;
    std::vector<double> weights;
};
/// About `size` samples over all processes, however they are divided. The seeded `restarts` tell
/// which samples matter most.
Coreset draw_coreset(const std::vector<Restart>& restarts, const Weights& weights, Index clusters,
                     Index size, const Peers& peers, const Run& run);

/// Lloyd's algorithm from k-means++, for restarts that share each kernel value.
class Lloyd {
public:
    Lloyd(const KernelKMeans& options, const GramNode& gram, const Weights& weights,
          const Run& run);

    /// Runs restarts side by side, and keeps the best state seen in `best`.
    void run(Index first, Index count, std::optional<Restart>& best);
    /// The size of the coreset on which restarts compete; 0 if they all run on all the samples.
    Index coreset_size() const;

private:
    double checked_distance(double squared) const;
    /// A sample drawn by weight × squared distance, if it is this process's.
    std::optional<Index> draw(Restart& restart, bool is_first) const;
    /// One step of k-means++ for every restart.
    void seed(Index cluster);
    /// Runs the restarts on a coreset, and keeps the one whose means then suit all samples best.
    void compete_on_coreset();
    /// Runs the restarts to their ends, and returns their clusters' sums. `report` gets the number
    /// that have ended.
    Sums iterate(std::optional<Restart>& best, const std::function<void(Index)>& report);
    arma::vec weigh(const Assignment& clusters) const;
    /// Gives each empty cluster the farthest sample, which can only lower the objective.
    void fill_empty(Restart& restart) const;
    /// Updates the sums from the samples that have changed cluster.
    void move_members(const Indices& active, Sums& sums);
    void assign(const Indices& active, const Sums& sums);

    const KernelKMeans& options_;
    const GramNode& gram_;
    const Peers& peers_;
    const Weights& weights_;
    const Run& run_;
    Index n_;
    Index k_;
    arma::vec own_;
    double rounding_ = 0; ///< Squared distances under this are 0.
    std::vector<Restart> restarts_;
};

} // namespace mercer::detail::kmeans
