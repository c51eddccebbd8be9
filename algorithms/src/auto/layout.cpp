#include "auto/layout.hpp"

#include <mercer/detail/kernel_columns.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <map>

namespace mercer::detail::automatic {
namespace {

constexpr Index most_surveyed_rows = 20'000;
/// Sparse samples with more features than this that are not indicators are counts of words and the
/// like. They share a unit, and squashing would fill them in.
constexpr Index most_sparse_numbers = 1000;
constexpr int even_steps = 32;

/// The quantiles at which knots lie: even steps, and finer ones in the tails.
std::vector<double> knot_levels() {
    std::vector<double> levels = {0.005, 0.015, 0.985, 0.995};
    for (int k = 0; k <= even_steps; ++k) {
        levels.push_back(static_cast<double>(k) / even_steps);
    }
    std::ranges::sort(levels);
    return levels;
}

void standardise(Curve& curve, const arma::vec& sample) {
    arma::vec images = sample;
    images.transform(std::cref(curve));
    const double mean = arma::mean(images);
    const double deviation = arma::stddev(images, 1);
    for (double& value : curve.values) {
        value = (value - mean) / deviation;
    }
}

/// Each distinct value's rank, from 0 to 1. A value that very many samples share, as 0 often is,
/// counts for no more than an eighth of them, so that it leaves room to tell the others apart.
/// Numbers that differ only by rounding are one value, or a prediction would hang on the last bit.
Curve ranks_of(const arma::vec& sorted) {
    Curve ranks;
    double total = 0;
    const double usual_size = std::abs(sorted[sorted.n_elem / 2]);
    for (const double* at = sorted.begin(); at != sorted.end();) {
        const double* const end = std::find_if(at, sorted.end(), [&](double value) {
            return !is_rounding_noise(value - *at, std::max(std::abs(*at), usual_size));
        });
        const double weight =
            std::min(static_cast<double>(end - at), static_cast<double>(sorted.n_elem) / 8);
        ranks.knots.push_back(*at);
        ranks.values.push_back(total + weight / 2);
        total += weight;
        at = end;
    }
    for (double& value : ranks.values) {
        value /= total;
    }
    return ranks;
}

/// The curves of `FeatureLayout::squash` and `ranked`, for values that are not all equal.
std::pair<Curve, Curve> curves_for(const arma::vec& sorted) {
    const auto quantile = [&](double level) {
        return sorted[std::lround(level * static_cast<double>(sorted.n_elem - 1))];
    };
    const double median = quantile(0.5);
    const double middle_range = quantile(0.9) - quantile(0.1);
    const double deviation = middle_range > 0
                                 ? middle_range / 2.56
                                 : arma::norm(sorted - median) / std::sqrt(sorted.n_elem);
    const Curve all_ranks = ranks_of(sorted);
    Curve squash;
    Curve rank;
    for (const double level : knot_levels()) {
        const auto k = std::min<std::size_t>(std::ranges::lower_bound(all_ranks.values, level) -
                                                 all_ranks.values.begin(),
                                             all_ranks.knots.size() - 1);
        squash.knots.push_back(all_ranks.knots[k]);
        squash.values.push_back(2 * std::asinh((all_ranks.knots[k] - median) / deviation / 2));
        rank.values.push_back(all_ranks.values[k]);
    }
    standardise(squash, sorted);
    arma::vec squashed = sorted;
    squashed.transform(std::cref(squash));
    rank.knots = squash.values;
    standardise(rank, squashed);
    std::ranges::transform(rank.values, squash.values, rank.values.begin(), std::plus());
    standardise(rank, squashed);
    return {squash, rank};
}

/// What the samples hold in one feature.
struct Survey {
    std::vector<double> nonzeros;
    bool is_constant = true;
    bool is_indicator = true;

    void judge(Index size) {
        is_indicator = std::ranges::count(nonzeros, 1.0) == std::ssize(nonzeros);
        if (!nonzeros.empty()) {
            const auto [low, high] = std::ranges::minmax(nonzeros);
            is_constant =
                std::ssize(nonzeros) == size && is_rounding_noise(high - low, std::abs(high));
        }
    }
    arma::vec sorted(Index size) const {
        return arma::sort(arma::resize(arma::vec(nonzeros), size, 1));
    }
};

std::vector<Survey> survey_features(const Samples& samples) {
    const Vectors x(samples);
    std::vector<Survey> surveys(x.width());
    for (Index i = 0; i < x.size(); ++i) {
        x[i].for_each([&](Index j, double value) {
            if (value != 0) {
                surveys[j].nonzeros.push_back(value);
            }
        });
    }
    for (Survey& survey : surveys) {
        survey.judge(x.size());
    }
    return surveys;
}

} // namespace

FeatureLayout::FeatureLayout(const Samples& x, IndexSpan groups, IndexSpan rows, const Run& run)
    : is_joined(x.kind() == Samples::Kind::parts) {
    const std::vector<Samples> parts = parts_of(x);
    for (Index p = 0; p < std::ssize(parts); ++p) {
        if (parts[p].kind() == Samples::Kind::strings) {
            texts.emplace_back(p, text_kernel(parts[p]));
        } else if (p > 0 || !is_vectors(parts[p])) {
            fail("the samples hold {}, but the automatic model takes vectors and text: name an "
                 "algorithm",
                 describe(parts[p].kind()));
        }
    }
    if (!is_vectors(parts[0])) {
        return;
    }
    const Vectors vectors(parts[0]);
    if (!groups.empty() && std::ssize(groups) != vectors.width()) {
        fail<OptionError>("there are {} groups for {} features", groups.size(), vectors.width());
    }
    const IndexSpan some = rows.first(std::min<std::size_t>(rows.size(), 100));
    for (const Index row : some) {
        stored_width += static_cast<double>(vectors[row].size()) / static_cast<double>(some.size());
    }
    const auto affordable =
        static_cast<Index>(static_cast<double>(run.memory()) / (64 * (stored_width + 1)));
    const Index count = std::min({std::ssize(rows), most_surveyed_rows, affordable + 100});
    add_features(parts[0].subset(rows.first(count)), groups, run);
}

void FeatureLayout::add_features(const Samples& vectors, IndexSpan groups, const Run& run) {
    const std::vector<Survey> surveys = survey_features(vectors);
    const auto is_number = [](const Survey& own) { return !own.is_constant && !own.is_indicator; };
    const bool are_counts = vectors.kind() == Samples::Kind::sparse && groups.empty() &&
                            std::ranges::count_if(surveys, is_number) > most_sparse_numbers;
    const auto group_of = [&](Index j) { return are_counts ? 0 : groups.empty() ? j : groups[j]; };
    std::map<Index, Index> varying; // how many features of each group are
    double squares = 0;
    for (Index j = 0; j < std::ssize(surveys); ++j) {
        if (!surveys[j].is_constant) {
            ++varying[group_of(j)];
            squares += std::pow(arma::norm(arma::vec(surveys[j].nonzeros)), 2);
        }
    }
    std::map<Index, Index> column_of;
    for (Index j = 0; j < std::ssize(surveys); ++j) {
        run.check();
        const Survey& own = surveys[j];
        if (!varying.contains(group_of(j)) || (own.is_constant && !own.is_indicator)) {
            continue;
        }
        Feature feature{j, column_of.try_emplace(group_of(j), column_of.size()).first->second};
        if (are_counts) {
            feature.unit = std::sqrt(static_cast<double>(vectors.size()) / squares);
        } else if (is_number(own)) {
            feature.number = std::ssize(ranked);
            auto [to_squashed, to_ranked] = curves_for(own.sorted(vectors.size()));
            squash.columns.push_back(j);
            squash.curves.push_back(std::move(to_squashed));
            ranked.push_back(std::move(to_ranked));
        } else {
            // Two values of a category differ in two features.
            feature.unit = varying[group_of(j)] > 1 ? std::sqrt(0.5) : 1;
            feature.is_one_of_many = varying[group_of(j)] > 2;
        }
        features.push_back(feature);
    }
    columns = std::ssize(column_of);
}

Samples FeatureLayout::squashed(const Samples& x, const Run& run) const {
    if (squash.columns.empty()) {
        return x;
    }
    std::vector<Samples> parts = parts_of(x);
    parts[0] = squash(parts[0], run);
    return is_joined ? Samples::join(parts) : parts[0];
}

Indices FeatureLayout::varying_on(const Samples& x) const {
    Indices places = sequence(std::ssize(features));
    if (!places.empty()) {
        const std::vector<Survey> surveys = survey_features(parts_of(x)[0]);
        std::erase_if(places, [&](Index k) { return surveys[features[k].position].is_constant; });
    }
    return places;
}

arma::mat feature_values(const Samples& x, IndexSpan positions) {
    arma::mat values(x.size(), positions.size(), arma::fill::zeros);
    if (positions.empty()) {
        return values;
    }
    const Samples first = parts_of(x)[0];
    const Vectors vectors(first);
    for (Index i = 0; i < x.size(); ++i) {
        auto next = positions.begin();
        vectors[i].for_each([&](Index j, double value) {
            next = std::find_if(next, positions.end(), [j](Index own) { return own >= j; });
            if (next != positions.end() && *next == j) {
                values.at(i, next - positions.begin()) = value;
            }
        });
    }
    return values;
}

} // namespace mercer::detail::automatic
