#include "explanation/sample_columns.hpp"
#include "selection/scoring.hpp"

#include <mercer/algorithms/importance.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer {
namespace detail {
namespace {

/// The columns that were given for the vectors, and then one for each other part.
SampleColumns columns_to_shuffle(const Samples& x, std::vector<Indices> columns) {
    const std::vector<Samples> parts = parts_of(x);
    if (!columns.empty() && is_vectors(parts[0])) {
        for (Index p = 1; p < std::ssize(parts); ++p) {
            columns.push_back({parts[0].features() + p - 1});
        }
    }
    return {x, std::move(columns)};
}

Samples with_shuffled(const SampleColumns& columns, Index column, const Indices& order) {
    std::vector<SampleColumns::Mixture> mixtures;
    for (Index row = 0; const Index other : order) {
        mixtures.push_back({row++, other, {&column, 1}});
    }
    return columns.mixed(mixtures);
}

} // namespace
} // namespace detail

ShuffledImportance ShuffledImportance::of(const Model& model, const Samples& x,
                                          const Targets& targets,
                                          const ShuffledImportanceOptions& options,
                                          const Control& control) {
    using namespace detail;
    require_positive("repeats", options.repeats);
    const SampleColumns columns = columns_to_shuffle(x, options.columns);
    const Index count = columns.size();

    const Run run(control);
    const Metric metric = options.metric.value_or(
        std::holds_alternative<Labels>(targets) ? Metric::accuracy : Metric::rmse);
    const auto score_of = [&](const Samples& samples, Index done) {
        run.check();
        const auto fraction = [=] {
            return static_cast<double>(done) / static_cast<double>(count);
        };
        return mercer::score(model, samples, targets, metric, run.nested(1, "shuffling", fraction));
    };
    ShuffledImportance result{metric, score_of(x, 0)};
    Generator random(run.seed());
    for (Index c = 0; c < count; ++c) {
        arma::running_stat<double> falls;
        for (Index repeat = 0; repeat < options.repeats; ++repeat) {
            const Samples moved = with_shuffled(columns, c, random.shuffled(sequence(x.size())));
            const double shuffled = are_same_samples(moved, x) ? result.score : score_of(moved, c);
            falls(is_lower_better(metric) ? shuffled - result.score : result.score - shuffled);
        }
        result.falls.push_back(falls.mean());
        result.deviations.push_back(falls.stddev());
    }
    return result;
}

} // namespace mercer
