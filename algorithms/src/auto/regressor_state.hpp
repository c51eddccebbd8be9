#pragma once

#include "auto/fit.hpp"
#include "auto/neighbours.hpp"
#include "auto/power_transform.hpp"
#include "auto/spread.hpp"
#include "posterior/posterior.hpp"

namespace mercer::detail::automatic {

/// What the first call of `observation_variances` prepares for the later ones.
struct VarianceCache {
    std::mutex guard;
    std::optional<Expansion> on_some; ///< Its basis is the samples that count.
    PosteriorCache posterior;
};

struct RegressorState {
    PowerTransform transform = {};
    double noise = 0;     ///< Ridge's λ.
    double amplitude = 1; ///< The transformed target's covariance over the kernel.
    bool is_never_negative = false;
    ErrorSpread spread = {};
    StoredScores held_out = {};
    /// Transformed, and given if it predicts from neighbours. `local` is made from them.
    std::vector<double> targets = {};
    std::shared_ptr<const gp::LocalPosterior> local = {};
    std::shared_ptr<VarianceCache> cache = std::make_shared<VarianceCache>();

    static void fields(auto& self, auto& field) {
        field("power", self.transform.power);
        field("shift", self.transform.shift);
        field("scale", self.transform.scale);
        field("smearing", self.transform.smearing);
        field("lambda", self.noise);
        field("amplitude", self.amplitude);
        field("never_negative", self.is_never_negative);
        ErrorSpread::fields(self.spread, field);
        field.unless_empty("held_out", self.held_out.values);
        field.unless_empty("training_targets", self.targets);
    }

    /// The error bars of rows that have those clues.
    Uncertainty uncertainty(const ErrorClues& clues) const;
};

/// A thousand samples of the basis, which are quick, and enough to tell a sample that is far from
/// all.
Observations some_observations(const Expansion& functions, double noise, VarianceCache& cache);
/// The variance of a new observation at each sample, given those, in the kernel's own units.
arma::vec observation_variances(const Expansion& functions, double noise, VarianceCache& cache,
                                const Samples& x, const Control& control);

} // namespace mercer::detail::automatic
