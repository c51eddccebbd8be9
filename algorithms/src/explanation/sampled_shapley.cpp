#include "explanation/sampled_shapley.hpp"

#include <mercer/detail/require.hpp>

#include <boost/math/distributions/students_t.hpp>

#include <bit>

namespace mercer::detail::shapley {
namespace {

constexpr Index most_enumerated_columns = 12;
/// More at once would be no quicker.
constexpr Index most_mixtures = 16'384;

/// The Shapley values of `count` columns, from the payoff of every subset. Row s of `payoffs` is
/// for the columns whose bits are set in s.
arma::mat values_from_subsets(const arma::mat& payoffs, Index count) {
    // The chance that a random order has one given subset of that size before a column.
    std::vector<double> weights = {1 / static_cast<double>(count)};
    for (Index size = 1; size < count; ++size) {
        weights.push_back(weights.back() * static_cast<double>(size) /
                          static_cast<double>(count - size));
    }
    arma::mat values(count, payoffs.n_cols, arma::fill::zeros);
    for (arma::uword subset = 0; subset < payoffs.n_rows; ++subset) {
        for (Index j = 0; j < count; ++j) {
            if (const arma::uword larger = subset | arma::uword{1} << j; larger != subset) {
                values.row(j) +=
                    weights[std::popcount(subset)] * (payoffs.row(larger) - payoffs.row(subset));
            }
        }
    }
    return values;
}

/// The columns whose bits are set.
Indices subset_of(const Indices& columns, Index bits) {
    Indices result;
    for (std::size_t j = 0; j < columns.size(); ++j) {
        if ((bits >> j & 1) != 0) {
            result.push_back(columns[j]);
        }
    }
    return result;
}

/// Sums of terms and of their squares, which tell how many of the terms really count.
struct TermSums {
    explicit TermSums(const arma::SizeMat& size) : sums(size, arma::fill::zeros), squares(sums) {}
    void add(const arma::mat& term) {
        sums += term;
        squares += arma::square(term);
    }
    double effective_count(arma::uword k) const {
        return squares[k] > 0 ? sums[k] * sums[k] / squares[k] : 1;
    }

    arma::mat sums, squares;
};

/// A column's value may rest on very few background rows, as a rare flag's does. Its few walks can
/// then agree by chance. So each variance is widened by Student's law for that many walks, and is
/// at least a part of what steps of its size have in the other columns.
class WalkVariances {
public:
    WalkVariances(const arma::SizeMat& size, Index walks)
        : walks_(static_cast<double>(walks)), variances_(size), squared_steps_(size) {}

    /// For one background row: the walks' mean, and their sum of squares around it.
    void add(const arma::mat& mean, const arma::mat& scatter) {
        variances_.add(arma::abs(scatter) / (walks_ * (walks_ - 1)));
        squared_steps_.add(arma::square(mean));
    }

    /// Of the sum of the means.
    arma::mat total() const {
        constexpr double level = 0.975;
        constexpr double normal_quantile = 1.96;
        const arma::rowvec usual = arma::sum(variances_.sums) / arma::sum(squared_steps_.sums);
        arma::mat result = variances_.sums;
        for (arma::uword k = 0; k < result.n_elem; ++k) {
            if (!(squared_steps_.sums[k] > 0) || !std::isfinite(usual[k / result.n_rows])) {
                continue;
            }
            const double rows =
                std::min(variances_.effective_count(k), squared_steps_.effective_count(k));
            // The floor counts as one more walk.
            if (const double freedom = std::round((walks_ - 1) * rows) + 1;
                freedom < most_freedom) {
                const double floor = usual[k / result.n_rows] * squared_steps_.sums[k] / freedom;
                const double widening =
                    quantile(boost::math::students_t(freedom), level) / normal_quantile;
                result[k] = std::max(result[k], floor) * widening * widening;
            }
        }
        return result;
    }

private:
    static constexpr double most_freedom = 30; ///< From here on, Student's law is the normal one.

    double walks_;
    TermSums variances_, squared_steps_;
};

} // namespace

SampledValues::SampledValues(const Game& game, const arma::mat& payoffs, Index permutations)
    : game_(game), payoffs_(payoffs), walker_(game),
      walks_(std::max<Index>(divide_up(permutations, 2 * game.background), 2)) {}

double SampledValues::thread_bytes(const Run& run) const {
    return walker_.thread_bytes() +
           2 * static_cast<double>(game_.columns.size()) *
               (walker_.stop_bytes(run) + 4 * static_cast<double>(game_.background));
}

void SampledValues::enumerate(Index row, std::span<const Walk> ways, Estimate& sums,
                              const Run& run) const {
    const Index most =
        std::min(most_mixtures, run.batch_bytes() / 8 / (game_.columns.width() + 32));
    while (!ways.empty()) {
        std::vector<Indices> subsets;
        Indices backgrounds;
        std::size_t count = 0;
        for (; count < ways.size() && (count == 0 || std::ssize(subsets) < most); ++count) {
            for (Index bits = 0; bits < Index{1} << ways[count].order.size(); ++bits) {
                subsets.push_back(subset_of(ways[count].order, bits));
                backgrounds.push_back(ways[count].background);
            }
        }
        std::vector<SampleColumns::Mixture> mixtures;
        for (std::size_t k = 0; k < subsets.size(); ++k) {
            mixtures.push_back({backgrounds[k], row, subsets[k]});
        }
        const Samples mixed = game_.columns.mixed(mixtures);
        arma::mat found;
        try {
            found = game_.payoffs(mixed, run);
        } catch (const DataError& error) {
            fail("row {} (numbered from 0) is explained by mixing its columns with the "
                 "background's, and among those mixtures {}",
                 row - game_.background, error.what());
        }
        for (Index first = 0; const Walk& way : ways.first(count)) {
            const Index size = Index{1} << way.order.size();
            sums.values.rows(to_uvec(way.order)) +=
                values_from_subsets(found.rows(first, first + size - 1), std::ssize(way.order));
            first += size;
        }
        ways = ways.subspan(count);
    }
}

arma::mat SampledValues::steps_of(Index row, const Walk& walk, const arma::mat& along) const {
    const auto steps = [&](const arma::mat& stops) -> arma::mat {
        return arma::diff(arma::join_cols(payoffs_.row(walk.background), stops, payoffs_.row(row)),
                          1, 0);
    };
    arma::mat result(game_.columns.size(), payoffs_.n_cols, arma::fill::zeros);
    result.rows(to_uvec(walk.order)) = (steps(along.head_rows(walk.stops())) +
                                        arma::flipud(steps(along.tail_rows(walk.stops())))) /
                                       2;
    return result;
}

void SampledValues::sample(Index row, std::span<const Walk> ways, Estimate& sums,
                           const Run& run) const {
    const Index most =
        std::min(4 * most_mixtures, static_cast<Index>(static_cast<double>(run.batch_bytes()) /
                                                       walker_.stop_bytes(run)));
    Generator random(run.seed());
    // Welford's running mean and sum of squares, for the walks from one background row.
    arma::mat mean(arma::size(sums.values), arma::fill::zeros);
    arma::mat squares = mean;
    WalkVariances variances(arma::size(mean), walks_);
    for (Index drawn = 0, done = 0; done < std::ssize(ways) * walks_;) {
        std::vector<Walk> batch;
        for (Index stops = 0; drawn < std::ssize(ways) * walks_ && stops <= most; ++drawn) {
            const Walk& way = ways[drawn / walks_];
            batch.push_back({way.background, random.shuffled(way.order)});
            stops += 2 * way.stops();
        }
        const arma::mat along = walker_.payoffs(row, batch, run);
        for (Index first = 0; const Walk& walk : batch) {
            const arma::mat steps =
                steps_of(row, walk, along.rows(first, first + 2 * walk.stops() - 1));
            first += 2 * walk.stops();
            const arma::mat change = steps - mean;
            mean += change / static_cast<double>(done % walks_ + 1);
            squares += change % (steps - mean);
            if (++done % walks_ == 0) {
                sums.values += mean;
                variances.add(mean, squares);
                mean.zeros();
                squares.zeros();
            }
        }
    }
    sums.variances += variances.total();
}

SampledValues::Estimate SampledValues::of(Index row, const Run& run) const {
    std::vector<Walk> few;
    std::vector<Walk> many;
    for (Index background = 0; background < game_.background; ++background) {
        Walk way{background, game_.columns.differences(row, background)};
        if (const Index count = std::ssize(way.order); count > 0) {
            const bool is_few =
                count <= most_enumerated_columns && Index{1} << count <= 4 * walks_ * count;
            (is_few ? few : many).push_back(std::move(way));
        }
    }
    const arma::mat zeros(game_.columns.size(), payoffs_.n_cols, arma::fill::zeros);
    Estimate sums{zeros, zeros};
    enumerate(row, few, sums, run);
    sample(row, many, sums, run);
    const auto count = static_cast<double>(game_.background);
    return {sums.values / count, sums.variances / (count * count)};
}

} // namespace mercer::detail::shapley
