// Sensitivity sampling. A sample can matter to some clustering if it is far from the seeds, or if
// its seed has few samples. It is drawn with a chance in proportion to those, and stands for as
// many samples as that chance leaves out.

#include "kmeans/lloyd.hpp"

namespace mercer::detail::kmeans {

Coreset draw_coreset(const std::vector<Restart>& restarts, const Weights& weights, Index clusters,
                     Index size, const Peers& peers, const Run& run) {
    // Each restart's two terms add up to 1 at most.
    std::vector<double> chances(weights.size());
    const double each = static_cast<double>(size) / static_cast<double>(2 * restarts.size());
    for (const Restart& restart : restarts) {
        run.check();
        arma::vec totals(clusters + 1, arma::fill::zeros); // each seed's weight, then the objective
        for (Index i = 0; i < weights.size(); ++i) {
            totals[restart.nearest[i]] += weights[i];
            totals[clusters] += weights[i] * restart.distances[i];
        }
        totals = peers.sum(totals);
        for (Index i = 0; i < weights.size(); ++i) {
            if (weights[i] > 0) {
                chances[i] +=
                    each *
                    (weights[i] * restart.distances[i] / (totals[clusters] + 1e-300) +
                     weights[i] / totals[restart.nearest[i]] / static_cast<double>(clusters));
            }
        }
    }
    Generator random(run.seed());
    for (Index skipped = peers.share(weights.size()).first; skipped > 0; --skipped) {
        random.uniform();
    }
    Coreset coreset;
    for (Index i = 0; i < weights.size(); ++i) {
        if (random.uniform() < chances[i]) {
            coreset.rows.push_back(i);
            coreset.weights.push_back(weights[i] / std::min(chances[i], 1.0));
        }
    }
    return coreset;
}

} // namespace mercer::detail::kmeans
