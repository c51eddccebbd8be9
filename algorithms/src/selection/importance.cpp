#include "selection/scoring.hpp"

#include <mercer/algorithms/importance.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer {
namespace detail {
namespace {

constexpr Index most_shuffled_features = 10'000;

/// Sample i takes the rising `features` from sample `order[i]`. Nothing if that changes no sample.
std::optional<Samples> with_shuffled(const Samples& samples, const Indices& features,
                                     const Indices& order) {
    const Vectors x(samples);
    const auto* const sparse = storage_if<SparseRows>(samples);
    bool has_changed = false;
    if (sparse == nullptr) {
        const auto fill = [&](double* out) {
            for (Index i = 0; i < x.size(); ++i, out += x.width()) {
                std::ranges::copy(x[i].values, out);
                const Row other = x[order[i]];
                for (const Index j : features) {
                    has_changed |= std::exchange(out[j], other.values[j]) != other.values[j];
                }
            }
        };
        const Samples result = make_samples(filled_rows(x.size(), x.width(), fill), x.size());
        return has_changed ? std::optional(result) : std::nullopt;
    }
    SparseBuilder result(x.width(), sparse->first_number);
    std::vector<std::pair<Index, double>> entries;
    for (Index i = 0; i < x.size(); ++i, result.end_row()) {
        entries.clear();
        for (const bool is_moved : {false, true}) {
            x[is_moved ? order[i] : i].for_each([&](Index j, double value) {
                if (std::ranges::binary_search(features, j) == is_moved) {
                    entries.emplace_back(j, value);
                    has_changed |= is_moved;
                }
            });
        }
        std::ranges::sort(entries);
        for (const auto& [j, value] : entries) {
            result.add(j, value);
        }
    }
    return has_changed ? std::optional(result.finish()) : std::nullopt;
}

/// The features of each column of some vectors, rising.
std::vector<Indices> checked_columns(std::vector<Indices> columns, Index width) {
    if (columns.empty() && width > most_shuffled_features) {
        fail("there are {} features, but at most {} are shuffled one by one", width,
             most_shuffled_features);
    }
    for (Index j = 0, count = columns.empty() ? width : 0; j < count; ++j) {
        columns.push_back({j});
    }
    for (Indices& features : columns) {
        std::ranges::sort(features);
        if (!features.empty() && (features.front() < 0 || features.back() >= width)) {
            fail("a column names a feature outside the {} that there are, numbered from 0", width);
        }
    }
    return columns;
}

} // namespace
} // namespace detail

ShuffledImportance ShuffledImportance::of(const Model& model, const Samples& x,
                                          const Targets& targets,
                                          const ShuffledImportanceOptions& options,
                                          const Control& control) {
    using namespace detail;
    require_positive("repeats", options.repeats);
    const std::vector<Samples> parts = parts_of(x);
    const bool has_vectors =
        parts[0].kind() == Samples::Kind::dense || parts[0].kind() == Samples::Kind::sparse;
    if (!has_vectors && parts.size() == 1) {
        fail("the samples are {}, which have no columns to shuffle", describe(x.kind()));
    }
    const std::vector<Indices> columns =
        checked_columns(options.columns, has_vectors ? parts[0].features() : 0);
    const Index count = std::ssize(columns) + std::ssize(parts) - (has_vectors ? 1 : 0);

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
            const Indices order = random.shuffled(sequence(x.size()));
            const Index part = c < std::ssize(columns) ? 0 : std::ssize(parts) - (count - c);
            const std::optional<Samples> moved = c < std::ssize(columns)
                                                     ? with_shuffled(parts[0], columns[c], order)
                                                     : parts[part].subset(order);
            std::vector<Samples> own = parts;
            own[part] = moved.value_or(parts[part]);
            const double shuffled =
                !moved
                    ? result.score
                    : score_of(x.kind() == Samples::Kind::parts ? Samples::join(own) : own[0], c);
            falls(is_lower_better(metric) ? shuffled - result.score : result.score - shuffled);
        }
        result.falls.push_back(falls.mean());
        result.deviations.push_back(falls.stddev());
    }
    return result;
}

} // namespace mercer
