#include "kernel/median.hpp"

#include "kernel/vector_source.hpp"

#include <mercer/detail/random.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail {
namespace {

/// Those between every two of a seeded draw of the samples: 2,000, or down to 500 if they are long.
std::vector<double> pair_distances(const Builder& x, Pairing pairing) {
    const Vectors own(x.samples());
    const Index length = x.peers().least(own.size() > 0 ? own[own.size() / 2].size() : 1'000'000);
    const Index count = std::clamp<Index>(
        static_cast<Index>(std::sqrt(2e8 / static_cast<double>(length + 10))), 500, 2000);
    const Samples drawn = x.peers().collect(
        x.samples(), Generator(x.run().seed()).choose(x.peers().share(own.size()).total, count));
    const std::vector<Row> rows = gather(Vectors(drawn), sequence(drawn.size()));
    std::vector<double> distances(rows.size() * (rows.size() - 1) / 2);
    x.run().parallel(drawn.size(), static_cast<double>(drawn.size() * length), [&](Index i) {
        x.run().check();
        for (Index j = 0; j < i; ++j) {
            const double distance = direct_distance(pairing, rows[i], rows[j]);
            // The kernel itself refuses the negative values that would make χ² NaN.
            distances[i * (i - 1) / 2 + j] = !(distance > 0)               ? 0
                                             : pairing == Pairing::product ? std::sqrt(distance)
                                                                           : distance;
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

double median_width(const Builder& x, const KernelType& type, Unit unit) {
    const Pairing pairing = unit != Unit::per_length                      ? Pairing::product
                            : type.domain == Domain::non_negative_vectors ? Pairing::harmonic
                                                                          : Pairing::minimum;
    std::vector<double> distances = pair_distances(x, pairing);
    double median = median_of(distances);
    if (median == 0) { // most of the samples are equal
        std::erase(distances, 0.0);
        median = median_of(distances);
    }
    const double value = unit == Unit::length       ? median
                         : unit == Unit::per_length ? 1 / median
                                                    : 0.5 / median / median;
    if (!std::isnormal(value)) {
        fail("the median distance between samples is {}, too extreme for a width: rescale them",
             median);
    }
    return value;
}

} // namespace mercer::detail
