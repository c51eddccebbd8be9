#include <mercer/detail/run/random.hpp>

#include <armadillo>

#include <numbers>
#include <unordered_set>

namespace mercer::detail {

double Generator::normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

double Generator::gamma(double shape) { // Marsaglia and Tsang's method
    if (shape < 1) {
        const double larger = gamma(shape + 1);
        return larger * std::pow(1 - uniform(), 1 / shape);
    }
    const double d = shape - 1.0 / 3;
    for (;;) {
        const double x = normal();
        const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
        if (v > 0 && std::log(1 - uniform()) < x * x / 2 + d * (1 - v + std::log(v))) {
            return d * v;
        }
    }
}

Index Generator::poisson(double mean) {
    // Counts the arrivals of a unit-rate process, leaping over half of those expected at a time.
    for (Index count = 0;;) {
        const double leap = mean > 200 ? std::floor(mean / 2) : 1;
        mean -= gamma(leap);
        if (mean < 0) {
            return count;
        }
        count += static_cast<Index>(leap);
    }
}

arma::mat Generator::matrix(Index rows, Index columns) {
    arma::mat result(rows, columns, arma::fill::none);
    result.imbue([&] { return 2 * uniform() - 1; });
    return result;
}

Index Generator::pick(const arma::vec& cumulative) {
    const double point =
        std::min(uniform() * cumulative.back(), std::nextafter(cumulative.back(), 0));
    return std::upper_bound(cumulative.begin(), cumulative.end(), point) - cumulative.begin();
}

Indices Generator::shuffled(Indices items) {
    for (Index left = std::ssize(items); left > 1; --left) {
        std::swap(items[left - 1], items[below(left)]);
    }
    return items;
}

Indices Generator::choose(Index size, Index count) { // Floyd's method
    if (count >= size) {
        return sequence(size);
    }
    std::unordered_set<Index> chosen;
    for (Index last = size - count; last < size; ++last) {
        if (!chosen.insert(below(last + 1)).second) {
            chosen.insert(last);
        }
    }
    Indices result(chosen.begin(), chosen.end());
    std::ranges::sort(result);
    return result;
}

} // namespace mercer::detail
