#include "gram/near_pairs.hpp"

#include <mercer/detail/samples/spatial_order.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

/// With fewer samples, ordering them takes much of a product's time. With more features, boxes
/// overlap nearly everything.
constexpr Index least_samples = 8192;
constexpr Index most_features = 16;
/// Rows that are picked out must be packed for each piece of columns, which costs this much more.
constexpr double most_share = 0.6;

/// An entry under this part of k(x, x) is left out. In double it is an eighth of a rounding error.
double negligible_part(Precision precision) {
    return precision == Precision::f32 ? 0x1p-34 : 0x1p-56;
}

double term_of(double difference, bool is_squared) {
    return is_squared ? difference * difference : std::abs(difference);
}

/// The share of some pairs of the samples that are within `reach`.
double share_within(const Vectors& x, IndexSpan places, bool is_squared, double reach) {
    constexpr Index pairs = 256;
    Generator random(0);
    Index count = 0;
    for (Index k = 0; k < pairs; ++k) {
        const Row a = x[places[random.below(std::ssize(places))]];
        const Row b = x[places[random.below(std::ssize(places))]];
        const auto term = [=](double one, double other) {
            return term_of(one - other, is_squared);
        };
        count += sum_over_union(a, b, term) < reach ? 1 : 0;
    }
    return static_cast<double>(count) / pairs;
}

} // namespace

std::optional<NearPairs> NearPairs::of(const GramNode& gram, Precision precision, const Run& run) {
    const std::optional<Selection> all = gram.size() >= least_samples && !gram.is_stored()
                                             ? gram.select(sequence(gram.size()))
                                             : std::nullopt;
    if (!all || !all->shifts.empty() || !all->kernel->is_reference()) {
        return {};
    }
    const Program& program = all->kernel->program();
    if (program.quantity_count() != 1 || !program.meanings()[0].is_distance ||
        program.meanings()[0].side || program.meanings()[0].pairing == Pairing::harmonic) {
        return {};
    }
    const Vectors x(all->kernel->inputs()[0].samples);
    if (x.width() > most_features || 32 * (x.width() + 1) * gram.size() > run.memory()) {
        return {};
    }
    const bool is_squared = program.meanings()[0].pairing == Pairing::product;
    const double own = std::abs(evaluate(program.term(), std::array{0.0}, program.parameters()));
    const double reach =
        reach_of(program.term(), program.parameters(), program.quantities()[0].bound.magnitude,
                 negligible_part(precision) * own);
    if (!std::isfinite(own) || share_within(x, all->places, is_squared, reach) > most_share / 2) {
        return {};
    }
    arma::mat points(x.width(), gram.size(), arma::fill::zeros);
    std::vector<double> room(x.room_size());
    for (Index i = 0; i < gram.size(); ++i) {
        x.row(all->places[i], room.data()).for_each([&](Index j, double value) {
            points.at(j, i) = value;
        });
    }
    NearPairs pairs(std::move(points), gram.traits().columns, is_squared, reach, run);
    return pairs.share_left() < most_share ? std::optional(std::move(pairs)) : std::nullopt;
}

NearPairs::NearPairs(arma::mat points, Index group, bool is_squared, double reach, const Run& run)
    : group_(group), is_squared_(is_squared), reach_(reach),
      reserved_(run.reserve(8 * static_cast<double>(points.n_elem + 2 * points.n_cols),
                            "ordering the samples")),
      order_(spatial_order(points, group, run)), points_(points.n_cols, points.n_rows),
      lows_(points.n_rows, divide_up(columns_of(points), group)), highs_(arma::size(lows_)) {
    run.parallel(
        columns_of(lows_), static_cast<double>(20 * group * rows_of(points)), [&](Index piece) {
            const Index first = piece * group;
            const Index count = std::min(group, std::ssize(order_) - first);
            const arma::mat own = points.cols(to_uvec({&order_[first], &order_[first] + count}));
            points_.rows(first, first + count - 1) = own.t();
            lows_.col(piece) = arma::min(own, 1);
            highs_.col(piece) = arma::max(own, 1);
        });
}

Indices NearPairs::rows_near(Index piece, Index first, Index end) const {
    const double* const low = lows_.colptr(piece);
    const double* const high = highs_.colptr(piece);
    Indices rows;
    std::vector<double> distances;
    for (; first < end; first += group_) {
        double between_boxes = 0;
        for (Index j = 0; j < rows_of(lows_); ++j) {
            const double gap = std::max({lows_.at(j, first / group_) - high[j],
                                         low[j] - highs_.at(j, first / group_), 0.0});
            between_boxes += term_of(gap, is_squared_);
        }
        if (between_boxes >= reach_) {
            continue;
        }
        const Index count = std::min(group_, end - first);
        distances.assign(count, 0);
        for (Index j = 0; j < rows_of(lows_); ++j) {
            const double* const values = points_.colptr(j) + first;
            std::transform(values, values + count, distances.begin(), distances.begin(),
                           [least = low[j], most = high[j], is_squared = is_squared_](double value,
                                                                                      double sum) {
                               const double raised = value < least ? least : value;
                               return sum +
                                      term_of(value - (raised > most ? most : raised), is_squared);
                           });
        }
        std::size_t size = rows.size();
        rows.resize(size + count);
        for (Index r = 0; r < count; ++r) { // a branch would mispredict
            rows[size] = first + r;
            size += distances[r] < reach_ ? 1 : 0;
        }
        rows.resize(size);
    }
    return rows;
}

double NearPairs::share_left() const {
    const Indices pieces = spread(columns_of(lows_), 8);
    Index count = 0;
    for (const Index piece : pieces) {
        count += std::ssize(rows_near(piece, 0, std::ssize(order_)));
    }
    return static_cast<double>(count) / static_cast<double>(pieces.size() * order_.size());
}

} // namespace mercer::detail
