#pragma once

#include <vector>

namespace mercer::detail {

struct PcaState {
    std::vector<double> eigenvalues;
    std::vector<double> explained_variance_ratios;
    std::vector<double> residuals;
    std::vector<double> mean;   ///< The training samples' mean in feature space, on the basis.
    std::vector<double> scores; ///< Of the training samples, by component. Empty at low rank.

    static void fields(auto& self, auto& field) {
        field("eigenvalues", self.eigenvalues);
        field("explained", self.explained_variance_ratios);
        field("residuals", self.residuals);
        field("mean", self.mean);
        field("scores", self.scores);
    }
};

} // namespace mercer::detail
