#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/warp.hpp>

/// The automatic model.
namespace mercer::detail::automatic {

/// What kind of thing each feature is, as some of the samples show. A *number* is squashed, so that
/// its units and its outliers do not matter. The other features, such as a category's indicators,
/// are taken as they are, and stay sparse.
struct FeatureLayout {
    /// `groups` is that of AutoRegressor, and `rows` are in a random order. Throws DataError for
    /// samples that are neither vectors nor strings.
    FeatureLayout(const Samples& x, IndexSpan groups, IndexSpan rows, const Run& run);

    struct Feature {
        Index position;    ///< Among the vectors' features.
        Index column;      ///< From 0, among the groups that have a feature here.
        Index number = -1; ///< Its place among the numbers, if it is one.
        double unit = 1;   ///< It is multiplied by this, so that each column spreads alike.
        bool is_one_of_many = false; ///< Whether it is a value of a category of three or more.
    };
    std::vector<Feature> features; ///< Rising. One that is constant and alone is left out.
    Index columns = 0;

    /// To 2·asinh(u/2), standardised, where u is the robust distance from the median.
    Warp squash;
    /// From each squashed number to a blend of itself and its rank.
    std::vector<Curve> ranked;

    bool is_joined = false;
    std::vector<std::pair<Index, Kernel>> texts; ///< Each part that is strings, with its kernel.
    /// The numbers that a sample stores, on average.
    double stored_width = 0;

    /// The same samples with their numbers squashed.
    Samples squashed(const Samples& x, const Run& run) const;
    /// Those of `features` that are not constant on `x`, by their places there.
    Indices varying_on(const Samples& x) const;

private:
    void add_features(const Samples& vectors, IndexSpan groups, const Run& run);
};

/// Some features of the vectors among `x`, with a row for each sample. `positions` rise.
arma::mat feature_values(const Samples& x, IndexSpan positions);

} // namespace mercer::detail::automatic
