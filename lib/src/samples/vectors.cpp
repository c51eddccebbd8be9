#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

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

std::span<const double> in_full(const Row& row, std::span<double> room) {
    if (row.columns == nullptr && row.values.size() >= room.size()) {
        return row.values.first(room.size());
    }
    std::ranges::fill(room, 0);
    row.for_each([&](Index j, double value) {
        if (j < std::ssize(room)) {
            room[j] = value;
        }
    });
    return room;
}

Index Vectors::parts() const {
    const Index stored_rows =
        sparse_ != nullptr ? std::max<Index>(std::ssize(sparse_->starts) - 1, 1) : 1;
    const Index entries =
        size() * (sparse_ != nullptr ? std::ssize(sparse_->values) / stored_rows + 1 : width());
    return std::clamp<Index>(entries / std::max<Index>(64 * width(), 1 << 16), 1, 64);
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

double default_gamma(const Vectors& x, const Peers& peers, const Run& run) {
    const double own_entries = static_cast<double>(x.size()) * static_cast<double>(x.width());
    const double entries = peers.sum(own_entries);
    // Σ term(value) over all entries, the zeros that are not stored included.
    const auto total = [&](auto term) {
        struct alignas(64) Part {
            double sum = 0;
            double stored = 0;
        };
        std::vector<Part> parts(x.parts());
        x.for_each_row(run, [&](Index part, const Row& row) {
            double sum = parts[part].sum;
            for (const double value : row.values) {
                sum += term(value);
            }
            parts[part] = {sum, parts[part].stored + static_cast<double>(row.size())};
        });
        double sum = 0;
        double unstored = own_entries;
        for (const Part& part : parts) {
            sum += part.sum;
            unstored -= part.stored;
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
