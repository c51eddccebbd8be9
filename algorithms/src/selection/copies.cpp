#include "selection/copies.hpp"

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace mercer::detail {
namespace {

constexpr Index most_coarse_features = 1000;
constexpr Index measured_rows = 2000;
/// Columns that depend on each other coincide more often than independent ones, up to about this.
constexpr double dependence_allowance = 10;

double target_at(const Targets& targets, Index row) {
    const auto* const labels = std::get_if<Labels>(&targets);
    return labels != nullptr ? static_cast<double>(labels->values()[row])
                             : std::get<std::vector<double>>(targets)[row];
}

/// The chance that two of the values are equal.
double collision_chance(const arma::vec& values) {
    std::unordered_map<double, double> counts;
    double pairs = 0;
    for (const double value : values) {
        pairs += counts[value]++;
    }
    const auto count = static_cast<double>(values.n_elem);
    return std::max(pairs, 1.0) / (count * (count - 1) / 2);
}

/// That chance for whole rows, if their columns were independent. Adjacent features of which at
/// most one is ever 1, and the rest 0, are one column of categories.
double collision_chance_of_rows(const arma::mat& x) {
    double chance = 1;
    arma::vec category(x.n_rows, arma::fill::zeros);
    for (arma::uword j = 0; j < x.n_cols; ++j) {
        const arma::vec feature = x.col(j);
        if (arma::any(feature != 0 && feature != 1)) {
            chance *= collision_chance(feature);
            continue;
        }
        if (arma::any(feature % category)) {
            chance *= collision_chance(category);
            category.zeros();
        }
        category += static_cast<double>(j + 1) * feature;
    }
    return chance * collision_chance(category);
}

/// Under chance, how often a row occurs follows a mixture of Poisson laws. If fₖ rows occur k
/// times, then k!·fₖ is log-convex. Copying leaves a peak instead, such as a twin for every row.
bool has_peak(const std::map<Index, double>& rows_by_count) {
    const auto smoothed = [&](Index count) {
        return rows_by_count.contains(count) ? rows_by_count.at(count) + 2 : 2;
    };
    return std::ranges::any_of(rows_by_count, [&](const auto& entry) {
        const auto [count, rows] = entry;
        return count > 1 && rows * rows > 12 * smoothed(count - 1) * smoothed(count + 1);
    });
}

/// How many pairs among `count` rows would be equal by chance. It is measured on the `distinct`
/// rows, since copies make any column look coarse. Samples that have no columns are judged by how
/// often whole ones coincide.
double expected_pairs(const Samples& x, const Targets& targets, IndexSpan distinct, double count,
                      const Indices& equal_samples) {
    if (distinct.size() < 2) {
        return count * count;
    }
    const Indices some = gather(distinct, Generator(0).choose(std::ssize(distinct), measured_rows));
    arma::vec y(some.size());
    std::ranges::transform(some, y.begin(), [&](Index row) { return target_at(targets, row); });
    const bool has_columns = is_vectors(x) && x.features() <= most_coarse_features;
    const double of_whole =
        collision_chance(arma::conv_to<arma::vec>::from(gather(equal_samples, some)));
    const double of_samples = has_columns ? collision_chance_of_rows(x.subset(some).to_matrix())
                              : of_whole > 0.05 ? of_whole
                                                : 0;
    return count * (count - 1) / 2 * of_samples * collision_chance(y);
}

} // namespace

Copies::Copies(const Samples& x, const Targets& targets, IndexSpan rows)
    : equal_samples_(first_copies(x)), groups_(sequence(x.size())) {
    std::vector<bool> is_repeated(x.size());
    for (const Index row : rows) {
        is_repeated[equal_samples_[row]] =
            is_repeated[equal_samples_[row]] || equal_samples_[row] != row;
    }
    std::map<std::pair<Index, double>, double> seen;
    std::set<Index> copied;
    Indices distinct;
    double pairs = 0;
    for (const Index row : rows) {
        const Index first = equal_samples_[row];
        if (const double earlier =
                is_repeated[first] ? seen[{first, target_at(targets, row)}]++ : 0;
            earlier > 0) {
            pairs += earlier;
            ++count_;
            copied.insert(first);
        } else {
            distinct.push_back(row);
        }
    }
    for (const Index row : rows) {
        groups_[row] = copied.contains(equal_samples_[row]) ? equal_samples_[row] : row;
    }
    std::map<Index, double> rows_by_count = {{1, distinct.size() - seen.size()}};
    for (const auto& [row, count] : seen) {
        ++rows_by_count[static_cast<Index>(count)];
    }
    are_by_chance_ = count_ > 0 && !has_peak(rows_by_count) &&
                     pairs <= dependence_allowance *
                                  expected_pairs(x, targets, distinct,
                                                 static_cast<double>(rows.size()), equal_samples_);
}

std::vector<Fold> make_folds_apart(const Targets& targets, FoldOptions options,
                                   const Indices& together, const Control& control) {
    if (together.empty() || !options.given_folds.empty()) {
        return make_folds(targets, options, control);
    }
    const std::unordered_set<Index> distinct(together.begin(), together.end());
    if (options.groups.empty() && !options.time_order && std::ssize(distinct) >= options.folds) {
        options.groups = together;
        return make_folds(targets, options, control);
    }
    std::vector<Fold> folds = make_folds(targets, options, control);
    for (Fold& fold : folds) {
        const Indices numbers = gather(together, fold.validation);
        const std::unordered_set<Index> validated(numbers.begin(), numbers.end());
        const auto is_copy = [&](Index row) { return validated.contains(together[row]); };
        if (!std::ranges::all_of(fold.training, is_copy)) {
            std::erase_if(fold.training, is_copy);
        }
    }
    return folds;
}

} // namespace mercer::detail
