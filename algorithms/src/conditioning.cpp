#include "conditioning.hpp"

#include <mercer/detail/kernel_origin.hpp>
#include <mercer/detail/low_rank/axes.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// The same rows on features whose origin is the samples' mean.
Gram on_centred_axes(const Features& features, const Approximation& approximation, double widest,
                     const Run& run) {
    const Features centred = on_axes(features.kernel(), features.all_samples(), features.rank(),
                                     true, widest, features.shared_peers(), run);
    const bool is_all = features.places() == sequence(centred.size());
    return make_feature_gram(is_all ? centred : centred.subset(features.places()), approximation);
}

} // namespace

Gram without_large_offsets(const Gram& gram, const Control& control) {
    const Kernel& kernel = gram.kernel();
    if (!has_movable_origin(kernel) || !moves_without_effect(kernel) ||
        impl(gram).peers().count() > 1) {
        return gram;
    }
    const std::optional<Samples> samples = samples_behind(impl(gram));
    const auto sizes = samples ? measure_feature_sizes(*samples, *Peers::alone()) : std::nullopt;
    if (!sizes || sizes->mean_square < 1e2 * sizes->variance ||
        sizes->mean_square < 1e9 * sizes->least_variance) {
        return gram;
    }
    return with_kernel(gram, with_origin_at_mean(kernel, *samples), control).value_or(gram);
}

Gram with_all_digits(const Gram& gram, const DigitsNeeded& needed, const Control& control) {
    const auto [has_intercept, rounding_allowed, widest] = needed;
    const GramNode& node = impl(gram);
    if (node.features() != nullptr && node.approximation()->is_on_axes) {
        return has_intercept
                   ? on_centred_axes(*node.features(), *node.approximation(), widest, Run(control))
                   : gram;
    }
    if (!has_movable_origin(gram.kernel())) {
        return gram;
    }
    const std::optional<Samples> samples = node.samples();
    if (!samples || !is_lopsided(gram.kernel(), *samples, node.peers())) {
        return has_intercept ? without_large_offsets(gram, control) : gram;
    }
    const Run run(control);
    if (arma::datum::eps * arma::accu(arma::vec(diagonal(node, run))) <= rounding_allowed) {
        return gram;
    }
    const Features features = on_axes(gram.kernel(), *samples, samples->features(), has_intercept,
                                      widest, Peers::alone(), run);
    return make_feature_gram(features,
                             {fmt::format("all {} axes of the features, since their sizes "
                                          "differ too much for dot products",
                                          features.rank())});
}

} // namespace mercer::detail
