#pragma once

#include <mercer/detail/indices.hpp>

#include <random>

namespace mercer::detail {

/// Seeded random numbers that do not depend on the standard library's distributions.
class Generator {
public:
    explicit Generator(std::uint64_t seed) : engine_(seed) {}

    /// In [0, 1).
    double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
    /// In [0, count).
    Index below(Index count) { return static_cast<Index>(engine_() % count); }
    double normal();
    /// With scale 1.
    double gamma(double shape);
    Index poisson(double mean);
    /// Entries in [−1, 1).
    arma::Mat<double> matrix(Index rows, Index columns);
    /// A position, drawn in proportion to the steps of `cumulative`, whose last is above 0.
    Index pick(const arma::Col<double>& cumulative);
    Indices shuffled(Indices items);
    /// At most `count` distinct positions in [0, size), rising, in memory that `count` bounds.
    Indices choose(Index size, Index count);

private:
    std::mt19937_64 engine_;
};

} // namespace mercer::detail
