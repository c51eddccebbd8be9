#include "kernel/widths.hpp"

#include "kernel/vector_source.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/run/random.hpp>

namespace mercer::detail {
namespace {

constexpr std::size_t joined_neighbours = 3;

Pairing pairing_for(const KernelType& type, Unit unit) {
    return unit != Unit::per_length                      ? Pairing::product
           : type.domain == Domain::non_negative_vectors ? Pairing::harmonic
                                                         : Pairing::minimum;
}

double width_spanning(double distance, Unit unit) {
    const double value = unit == Unit::length       ? distance
                         : unit == Unit::per_length ? 1 / distance
                                                    : 0.5 / distance / distance;
    if (!std::isnormal(value)) {
        fail("the distance between samples is {}, too extreme for a width: rescale them", distance);
    }
    return value;
}

/// Whether each feature of the two is one number, rounded in two ways.
bool differ_by_rounding(const Row& a, const Row& b, double removed_size) {
    return sum_over_union(a, b, [=](double one, double other) {
               const double size = std::max(std::abs(one), removed_size);
               return is_rounding_noise(std::abs(one - other), size) ? 0 : 1;
           }) == 0;
}

/// Those between every two of a seeded draw of the samples, by the rows of the lower triangle. It
/// draws `most`, or down to 500 if they are long.
std::vector<double> pair_distances(const Builder& x, Pairing pairing, Index most) {
    const Vectors own(x.samples());
    const Index length = x.peers().least(own.size() > 0 ? own[own.size() / 2].size() : 1'000'000);
    const Index count = std::clamp<Index>(
        static_cast<Index>(std::sqrt(2e8 / static_cast<double>(length + 10))), 500, most);
    const Samples drawn = x.peers().collect(
        x.samples(), Generator(x.run().seed()).choose(x.peers().share(own.size()).total, count));
    const std::vector<Row> rows = gather(Vectors(drawn), sequence(drawn.size()));
    const double removed = x.removed_size();
    double largest = removed;
    for (const Row& row : rows) {
        row.for_each([&](Index, double value) { largest = std::max(largest, std::abs(value)); });
    }
    const double doubtful = 1e-14 * largest * static_cast<double>(own.width());
    std::vector<double> distances(rows.size() * (rows.size() - 1) / 2);
    x.run().parallel(drawn.size(), static_cast<double>(drawn.size() * length), [&](Index i) {
        x.run().check();
        for (Index j = 0; j < i; ++j) {
            const double direct = direct_distance(pairing, rows[i], rows[j]);
            const double distance = pairing == Pairing::product ? std::sqrt(direct) : direct;
            // The kernel itself refuses the negative values that would make χ² NaN.
            const bool is_zero = !(distance > 0) || (distance <= doubtful &&
                                                     differ_by_rounding(rows[i], rows[j], removed));
            distances[i * (i - 1) / 2 + j] = is_zero ? 0 : distance;
        }
    });
    return distances;
}

double median_of(std::vector<double>& values) {
    if (values.empty()) {
        return 1;
    }
    const auto upper = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, upper);
    return values.size() % 2 == 1 ? *upper
                                  : *upper / 2 + *std::max_element(values.begin(), upper) / 2;
}

} // namespace

double width_from_variance(const Builder& x) {
    const Vectors own(x.samples());
    const double gamma = default_gamma(own, x.peers(), x.run());
    const double deviation = 1 / std::sqrt(gamma * static_cast<double>(own.width()));
    return is_rounding_noise(deviation, x.removed_size()) ? 1 : gamma;
}

double median_width(const Builder& x, const KernelType& type, Unit unit) {
    std::vector<double> distances = pair_distances(x, pairing_for(type, unit), 2000);
    double median = median_of(distances);
    if (median == 0) { // most of the samples are equal
        std::erase(distances, 0.0);
        median = median_of(distances);
    }
    return width_spanning(median, unit);
}

double neighbour_width(const Builder& x, const KernelType& type, Unit unit) {
    const std::vector<double> distances = pair_distances(x, pairing_for(type, unit), 1000);
    const auto count = static_cast<std::size_t>(std::sqrt(2 * distances.size())) + 1;
    std::vector<double> reaches;
    for (std::size_t i = 0; i < count; ++i) {
        std::vector<double> others; // a sample's copies join it to nothing new
        for (std::size_t j = 0; j < count; ++j) {
            const auto [low, high] = std::minmax(i, j);
            if (i != j && distances[high * (high - 1) / 2 + low] > 0) {
                others.push_back(distances[high * (high - 1) / 2 + low]);
            }
        }
        if (!others.empty()) {
            const auto last = others.begin() + std::min(joined_neighbours, others.size()) - 1;
            std::ranges::nth_element(others, last);
            reaches.push_back(*last);
        }
    }
    std::ranges::sort(reaches);
    return width_spanning(reaches.empty() ? 1 : reaches[(reaches.size() - 1) * 95 / 100] / 2, unit);
}

} // namespace mercer::detail
