#include <mercer/detail/require.hpp>
#include <mercer/detail/vectors.hpp>

#include <limits>

namespace mercer::detail {

Vectors::Vectors(const Samples& samples)
    : set_(&impl(samples)), dense_(storage_if<DenseRows>(samples)),
      sparse_(storage_if<SparseRows>(samples)) {
    if (dense_ == nullptr && sparse_ == nullptr) {
        fail("the samples are {}, but must be dense or sparse vectors{}", describe(samples.kind()),
             samples.kind() == Samples::Kind::parts ? ": pick one with part()" : "");
    }
}

SparseBuilder::SparseBuilder(Index width, std::optional<Index> first_number) {
    rows_.width = width;
    rows_.first_number = first_number;
}

void SparseBuilder::add(Index column, double value) {
    if (column >= std::numeric_limits<std::int32_t>::max()) {
        fail("a sparse sample needs column {}, but there can be at most 2147483647", column);
    }
    if (value != 0) {
        rows_.columns.push_back(static_cast<std::int32_t>(column));
        rows_.values.push_back(value);
        rows_.width = std::max(rows_.width, column + 1);
    }
}

Samples SparseBuilder::finish() {
    const Index size = std::ssize(rows_.starts) - 1;
    return make_samples(std::move(rows_), size);
}

double default_gamma(const Vectors& x, const Peers& peers) {
    const double own_entries = static_cast<double>(x.size()) * static_cast<double>(x.width());
    const double entries = peers.sum(own_entries);
    // Σ term(value) over all entries, the zeros that are not stored included.
    const auto total = [&](auto term) {
        double sum = 0;
        double unstored = own_entries;
        for (Index i = 0; i < x.size(); ++i) {
            for (const double value : x[i].values) {
                sum += term(value);
            }
            unstored -= static_cast<double>(x[i].size());
        }
        return peers.sum(unstored > 0 ? sum + unstored * term(0.0) : sum);
    };
    if (entries == 0) {
        return 1;
    }
    // Measured from an entry, so that the variance of constant data is exactly 0.
    const bool is_full = x.size() > 0 && x[0].size() == x.width();
    const std::vector<double> firsts =
        peers.gather(is_full ? x[0].values.first(1) : std::span<const double>());
    const double origin = firsts.empty() ? 0 : firsts[0];
    const double mean = total([&](double v) { return v - origin; }) / entries;
    const double variance =
        total([&](double v) { return (v - origin - mean) * (v - origin - mean); }) / entries;
    if (is_rounding_noise(std::sqrt(variance), std::abs(origin))) {
        return 1;
    }
    const double gamma = 1 / (static_cast<double>(x.width()) * variance);
    if (!std::isnormal(gamma)) {
        fail("the samples' variance is {}, too extreme for a default gamma: rescale them",
             variance);
    }
    return gamma;
}

} // namespace mercer::detail
