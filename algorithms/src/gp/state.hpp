#pragma once

#include "posterior/posterior.hpp"

namespace mercer::detail::gp {

struct State {
    double noise = 0;
    double jitter = 0;
    bool has_intercept = false;
    double likelihood_error = 0;
    std::vector<double> relevance = {};
    std::vector<double> shares =
        {}; ///< Of the noise, for each sample of the basis; empty at low rank.
    std::vector<double> lower = {}; ///< With `precision`, the arguments of `landmark_posterior`.
    std::vector<double> precision = {};
    std::vector<double> target_scales = {}; ///< Empty if all are 1.

    std::optional<Gram> training = {};
    std::shared_ptr<PosteriorCache> cache = std::make_shared<PosteriorCache>();

    static void fields(auto& self, auto& field) {
        field("noise", self.noise);
        field("jitter", self.jitter);
        field("intercept", self.has_intercept);
        field("likelihood_error", self.likelihood_error);
        field("relevance", self.relevance);
        field.unless_empty("noise_shares", self.shares);
        field.unless_empty("landmark_factor", self.lower);
        field.unless_empty("weight_precision", self.precision);
        field.unless_empty("target_scales", self.target_scales);
    }
};

} // namespace mercer::detail::gp
