#pragma once

#include <mercer/detail/low_rank/features.hpp>

/// A linear kernel on features of very different sizes, such as a date beside a ratio. A dot
/// product then has too few digits for the small ones, so no solver can find them in the Gram
/// matrix. They are whole in the samples' coordinates along a few axes.
namespace mercer::detail {

/// What a few hundred of the samples show.
struct FeatureSizes {
    arma::rowvec means;
    double mean_square = 0;    ///< Of a sample's length.
    double variance = 0;       ///< Of all the features together.
    double least_variance = 0; ///< Of a feature that varies; infinity if none does.
};
/// Nothing unless the samples are vectors of at most 1,000 features.
std::optional<FeatureSizes> measure_feature_sizes(const Samples& samples, const Peers& peers);

/// Whether the kernel is a multiple of x·z, in which some feature has under half of its digits.
bool is_lopsided(const Kernel& kernel, const Samples& samples, const Peers& peers);

/// That kernel's features along the samples' leading `rank` axes, which are exact if that is all of
/// them. With `is_centred`, they are measured from the samples' mean. That changes nothing but b
/// for a fit that has one. An axis along which they spread further than `widest` is shrunk to that.
Features on_axes(const Kernel& kernel, const Samples& samples, Index rank, bool is_centred,
                 double widest, const std::shared_ptr<const Peers>& peers, const Run& run);

} // namespace mercer::detail
