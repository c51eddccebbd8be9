#pragma once

#include <mercer/algorithms/validation.hpp>

namespace mercer {

/// For `ShuffledImportance::of`.
struct ShuffledImportanceOptions {
    detail::ByName by_name = {};
    /// By default accuracy for classes, and RMSE for quantities.
    std::optional<Metric> metric = {};
    Index repeats = 5; ///< How often each column is shuffled.
    /// Each lists features that are shuffled together, such as a category's indicators. By default
    /// each feature is a column, up to 10,000.
    std::vector<std::vector<Index>> columns = {};
};

/// Permutation importance: how much worse a model scores when one column is shuffled among the
/// samples. Columns that can stand in for each other may each seem to matter little.
struct ShuffledImportance {
    /// Use samples that the model was not trained on. They are vectors, or joined: the columns are
    /// then those of the first part, if it is vectors, and each other part is one more. Throws
    /// DataError for other samples, and as `score` does.
    static ShuffledImportance of(const Model& model, const Samples& x, const Targets& targets,
                                 const ShuffledImportanceOptions& options = {},
                                 const Control& control = {});

    Metric metric;                  ///< The one that was used.
    double score;                   ///< With nothing shuffled.
    std::vector<double> falls = {}; ///< The mean for each column. Above 0 is worse, for any metric.
    std::vector<double> deviations = {}; ///< The standard deviation over the repeats.
};

} // namespace mercer
