#include "auto/neighbours.hpp"

#include "gp/search.hpp"

#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/vectors.hpp>

namespace mercer::detail::automatic {

bool NeighbourProcess::suits(const FeatureLayout& layout) {
    return !layout.is_joined && !layout.ranked.empty() && layout.columns <= 6 &&
           layout.features.size() <= 16;
}

NeighbourProcess NeighbourProcess::learn(const FeatureLayout& layout, const Samples& x,
                                         const arma::vec& targets, const Run& run) {
    constexpr Index most_learning_rows = 200'000;
    Indices positions;
    std::ranges::transform(layout.features, std::back_inserter(positions),
                           &FeatureLayout::Feature::position);
    const Indices rows = sequence(std::min(x.size(), most_learning_rows));
    const Gram gram =
        make_kernel_gram({on(length_scales(matern({.nu = 1.5})), positions), x.subset(rows), run});
    gp::Data data(gram, targets.head(rows.size()), Weights({}, gram.size()), true);
    data.neighbours = neighbours;
    const GaussianProcess options{.tolerance = 1e-4};
    const gp::ParameterSpace space(gram.kernel(), data, options, run);
    const gp::Trial best =
        gp::learn(data, rows, space, gp::Prior(space, data.size(), true), options, run).best;
    run.check();
    return {space.at(best.point), data.base[0] + best.evaluation.intercepts[0]};
}

std::shared_ptr<const gp::LocalPosterior> NeighbourProcess::given(const Samples& x,
                                                                  const arma::vec& targets) const {
    return std::make_shared<const gp::LocalPosterior>(
        gp::LocalPosterior::Fit{.kernel = hyperparameters.kernel,
                                .samples = x,
                                .noises = hyperparameters.noise * arma::ones(x.size()),
                                .targets = targets,
                                .intercepts = {intercept},
                                .intercept_variance = 0,
                                .neighbours = 2 * neighbours});
}

} // namespace mercer::detail::automatic
