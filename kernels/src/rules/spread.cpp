#include "rules/spread.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/simd/simd.hpp>

#include <map>

namespace mercer::detail {
namespace {

/// Measuring takes a few numbers for each feature, and a model's text holds them all.
constexpr Index most_features = 1 << 24;

/// Calls `use_dense(part, values)` for each dense row. For sparse ones, it calls
/// `use(part, column, value, count)` for the stored entries, and then for each column's zeros.
template <typename UseDense, typename Use>
void for_each_entry(const Vectors& x, const Run& run, const UseDense& use_dense, const Use& use) {
    if (x.is_dense()) {
        x.for_each_row(run, [&](Index part, const Row& row) { use_dense(part, row.values); });
        return;
    }
    arma::Mat<Index> stored(x.width() + 8, x.parts(), arma::fill::zeros);
    x.for_each_row(run, [&](Index part, const Row& row) {
        row.for_each([&](Index j, double value) {
            ++stored.at(j, part);
            use(part, j, value, 1.0);
        });
    });
    for (Index j = 0; j < x.width(); ++j) {
        if (const Index missing = x.size() - arma::accu(stored.row(j)); missing > 0) {
            use(0, j, 0.0, static_cast<double>(missing));
        }
    }
}

/// Whether it is 0, or what is left when two numbers of about 1 cancel: a few of their last bits.
bool is_cancelled(double value) {
    return std::abs(value) < 1e-15 && std::fmod(value, 0x1p-60) == 0;
}

/// A number for each feature and part, padded to a cache line.
arma::mat by_part(const Vectors& x, double start) {
    return arma::mat(x.width() + 8, x.parts(), arma::fill::value(start));
}

} // namespace

void Spread::pool(std::span<const double> groups) {
    std::map<double, double> pooled;
    for (arma::uword j = 0; j < scales.n_elem; ++j) {
        pooled[groups[j]] = std::hypot(pooled[groups[j]], scales[j]);
    }
    for (arma::uword j = 0; j < scales.n_elem; ++j) {
        scales[j] = pooled[groups[j]];
    }
}

std::vector<double> Spread::divisors() const {
    std::vector<double> result(scales.begin(), scales.end());
    std::ranges::replace(result, 0.0, 1.0);
    return result;
}

Spread measure_ranges(const Vectors& x, const Peers& peers, const Run& run) {
    if (x.width() > most_features) {
        fail("scaling would make {} features dense, but the limit is {}", x.width(), most_features);
    }
    const auto width = static_cast<arma::uword>(x.width());
    arma::mat lows = by_part(x, arma::datum::inf);
    arma::mat highs = -lows;
    const auto widen_all = [&](Index part, std::span<const double> values) {
        double* const low = lows.colptr(part);
        double* const high = highs.colptr(part);
        for (std::size_t j = 0; j < values.size(); ++j) {
            low[j] = values[j] < low[j] ? values[j] : low[j];
            high[j] = values[j] > high[j] ? values[j] : high[j];
        }
    };
    for_each_entry(x, run, widen_all, [&](Index part, Index j, double value, double) {
        lows.at(j, part) = std::min(lows.at(j, part), value);
        highs.at(j, part) = std::max(highs.at(j, part), value);
    });
    const auto everyone = [&](const arma::vec& own) -> arma::mat {
        return arma::reshape(arma::vec(peers.gather({own.memptr(), width})), width, peers.count());
    };
    const arma::vec least = arma::min(everyone(arma::min(lows.head_rows(width), 1)), 1);
    const arma::vec most = arma::max(everyone(arma::max(highs.head_rows(width), 1)), 1);
    Spread result{least / 2 + most / 2, most / 2 - least / 2};
    for (arma::uword j = 0; j < width; ++j) {
        if (is_rounding_noise(2 * result.scales[j], std::abs(result.centres[j])) ||
            (is_cancelled(least[j]) && is_cancelled(most[j]))) {
            result.scales[j] = 0;
        }
    }
    return result;
}

Spread measure_deviations(const Vectors& x, const Peers& peers, const Run& run) {
    Spread result = measure_ranges(x, peers, run);
    const arma::vec units(result.divisors()); // in those of the range, nothing can overflow
    const double count = peers.sum(static_cast<double>(x.size()));
    const auto moment = [&](int power) -> arma::vec {
        arma::mat sums = by_part(x, 0);
        const auto add_all = [&](Index part, std::span<const double> values) {
            const Scratch room(x.width(), Precision::f64);
            auto* const own = room.values().as<double>();
            simd::rescale(values, result.centres.memptr(), units.memptr(), own);
            double* const totals = sums.colptr(part);
            for (std::size_t j = 0; j < values.size(); ++j) {
                totals[j] += power == 1 ? own[j] : own[j] * own[j];
            }
        };
        for_each_entry(x, run, add_all, [&](Index part, Index j, double value, double times) {
            const double unit = (value - result.centres[j]) / units[j];
            sums.at(j, part) += times * (power == 1 ? unit : unit * unit);
        });
        return peers.sum(arma::mat(arma::sum(sums.head_rows(x.width()), 1))) / count;
    };
    result.centres += units % moment(1);
    result.scales %= arma::sqrt(moment(2));
    return result;
}

} // namespace mercer::detail
