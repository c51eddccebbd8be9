#include "kernel/vector_source.hpp"

#include <algorithm>

namespace mercer::detail {

namespace {

/// Layouts are chosen from this many samples; they affect only speed and rounding.
constexpr Index survey_size = 512;
/// The quick sources hold every feature, whether a sample has it or not.
constexpr Index widest_quick = 4096;

double mean_nonzeros(const Vectors& x, const Indices& survey) {
    double count = 0;
    for (const Index i : survey) {
        const Row row = x[i];
        count += static_cast<double>(row.size() - std::ranges::count(row.values, 0.0));
    }
    return count / static_cast<double>(std::max<std::size_t>(survey.size(), 1));
}

/// The origin from which distances cancel least.
std::vector<double> best_origin(const Vectors& x, const Indices& survey, Pairing pairing) {
    std::vector<double> origin(x.width());
    if (pairing == Pairing::product) {
        const double share = 1 / static_cast<double>(survey.size());
        for (const Index i : survey) {
            x[i].for_each([&](Index j, double value) { origin[j] += value * share; });
        }
    } else if (pairing == Pairing::minimum && x.size() > 0) {
        // The least of each feature, so that no reference entry is negative and sums cannot cancel.
        Indices stored(x.width());
        for (Index i = 0; i < x.size(); ++i) {
            x[i].for_each([&](Index j, double value) {
                origin[j] = stored[j]++ == 0 ? value : std::min(origin[j], value);
            });
        }
        for (Index j = 0; j < x.width(); ++j) {
            origin[j] = stored[j] < x.size() ? std::min(origin[j], 0.0) : origin[j];
        }
    }
    return origin;
}

/// Whether distances from uncentred dot products lose at most a few bits.
bool is_near_zero(const Vectors& x, const Indices& survey, const std::vector<double>& mean) {
    double mean_square = 0;
    for (const Index i : survey) {
        const Row row = x[i];
        mean_square += simd::dot(row.values, row.values) / static_cast<double>(survey.size());
    }
    return simd::dot(mean, mean) <= 0.95 * mean_square;
}

/// The quickest source for samples that are not long and sparse. `origin` is empty if it is 0.
std::shared_ptr<const Source> make_source(const Samples& reference, bool is_sparse, Wanted wanted,
                                          std::vector<double> origin, const Run& run) {
    const auto general = [&](const Samples& samples, bool stays_sparse) {
        return stays_sparse ? make_sparse_source(Vectors(samples), wanted)
                            : make_dense_source(Vectors(samples), wanted, origin, run);
    };
    const Vectors x(reference);
    const bool may_be_quick = wanted.pairing == Pairing::product && x.size() >= 128 &&
                              x.width() >= 32 && x.width() <= widest_quick;
    if (may_be_quick || !is_sparse) {
        origin.resize(x.width());
    }
    auto quick = may_be_quick ? make_indicator_source(x, wanted, origin, run) : nullptr;
    if (may_be_quick && !quick && !is_sparse) {
        quick = make_lattice_source(x, wanted, origin, run);
    }
    if (!quick) {
        return general(reference, is_sparse);
    }
    // A fallback's bounds are not used, so a few samples are enough to lay it out. A sparse one
    // would copy all the dense samples that it is shown.
    return with_fallback(quick, general(reference.subset(spread(x.size(), 128)),
                                        is_sparse && reference.kind() == Samples::Kind::sparse));
}

} // namespace

double direct_distance(Pairing pairing, const Row& a, const Row& b) {
    if (a.values.data() == b.values.data() && a.size() == b.size()) {
        return 0;
    }
    if (a.columns == nullptr && b.columns == nullptr && a.size() == b.size() &&
        pairing != Pairing::harmonic) {
        return std::transform_reduce(a.values.begin(), a.values.end(), b.values.begin(), 0.0,
                                     std::plus(),
                                     [=](double x, double z) { return self_term(pairing, x - z); });
    }
    switch (pairing) {
    case Pairing::product:
        return sum_over_union(a, b, [](double x, double z) { return (x - z) * (x - z); });
    case Pairing::minimum:
        return sum_over_union(a, b, [](double x, double z) { return std::abs(x - z); });
    case Pairing::harmonic:
        break;
    }
    return sum_over_union(
        a, b, [](double x, double z) { return x == z ? 0 : (x - z) / (x + z) * (x - z); });
}

std::vector<std::shared_ptr<const Source>> make_vector_sources(const Samples& reference,
                                                               Wanted wanted, const Run& run) {
    const Vectors x(reference);
    if (auto bits = make_bit_source(reference, wanted)) {
        const Samples few = reference.subset(spread(x.size(), 1));
        return {
            with_fallback(std::move(bits), make_dense_source(Vectors(few), wanted,
                                                             std::vector<double>(x.width()), run))};
    }
    const Indices survey = spread(x.size(), survey_size);
    // A stored entry costs the sparse layout up to twice what it costs the dense one, which can
    // also centre the data; below a quarter full, sparse wins clearly. A dense pack of very wide
    // rows is large, so those stay as they are stored.
    const double nonzeros = mean_nonzeros(x, survey);
    const bool is_sparse = x.width() > 32 && 4 * nonzeros <= static_cast<double>(x.width());
    if (is_sparse ? nonzeros > 256 && x.width() > 4096
                  : reference.kind() == Samples::Kind::sparse && x.width() > 16'384) {
        return {make_long_row_source(x, wanted)};
    }
    if (!wanted.distance || (is_sparse && (wanted.overlap || x.width() > widest_quick ||
                                           wanted.pairing != Pairing::product))) {
        return {make_source(reference, is_sparse, wanted, {}, run)};
    }
    const std::vector<double> origin = best_origin(x, survey, wanted.pairing);
    if (!wanted.overlap) {
        return {make_source(reference, is_sparse, wanted, origin, run)};
    }
    if (wanted.pairing == Pairing::product ? is_near_zero(x, survey, origin)
                                           : origin == std::vector<double>(x.width())) {
        return {make_source(reference, false, wanted, {}, run)};
    }
    return {make_source(reference, false, {wanted.pairing, true, false}, {}, run),
            make_source(reference, false, {wanted.pairing, false, true}, origin, run)};
}

VectorSource::VectorPack::VectorPack(const Samples& all, IndexSpan positions, Precision precision)
    : samples(all), which(positions.begin(), positions.end()),
      selves(tile_stride(std::ssize(which)), precision) {
    for (Index i = std::ssize(which); i < selves.values().size; ++i) {
        selves.values().set(i, 1);
    }
}

const std::vector<std::uint64_t>& VectorSource::VectorPack::hashes() const {
    std::call_once(has_hashes_, [this] {
        std::vector<double> room(samples.room_size());
        std::vector<double> entries;
        for (const Index i : which) {
            hashes_.push_back(hash_of_row(samples.row(i, room.data()), entries));
        }
    });
    return hashes_;
}

Bound VectorSource::bound(Index output) const {
    // Rounding errors in a sum of m terms grow as √m (Higham and Mary, 2019).
    const double error =
        float_rounding * (std::sqrt(static_cast<double>(most_terms_)) + 4) * largest_self_;
    Bound result = is_overlap(output) ? Bound{largest_self_, error}
                                      : Bound{4 * largest_self_, 2 * error, false};
    if (largest_self_ < 1e-20) { // the entries would underflow in float
        result.error = Bound().error;
    }
    return result;
}

void VectorSource::mark_unbounded(const Pack& pack, std::span<std::uint8_t> flags) const {
    const Values selves = static_cast<const VectorPack&>(pack).selves.values();
    const double most = 1.0001 * largest_self_;     // samples of one length differ by rounding
    for (Index i = 0; i < std::ssize(flags); ++i) { // other pairings' sums may cancel
        if (wanted_.pairing != Pairing::product || !(selves.get(i) <= most)) {
            flags[i] = 1;
        }
    }
}

void VectorSource::fill(const Pack& rows, const Pack& columns, std::span<const Values> out) const {
    const auto& left = static_cast<const VectorPack&>(rows);
    const auto& right = static_cast<const VectorPack&>(columns);
    std::vector<std::pair<Index, Index>> suspects;
    const simd::PairTile tile{wanted_.pairing,
                              left.size(),
                              tile_stride(right.size()),
                              left.selves.values(),
                              right.selves.values(),
                              wanted_.overlap ? out.front() : Values(),
                              wanted_.distance ? out.back() : Values(),
                              &suspects};
    compute(left, right, tile);
    const auto settle = [&](const std::pair<Index, Index>& place, double distance) {
        tile.distances.set(place.first * tile.stride + place.second, distance);
    };
    std::erase_if(suspects, [&](const std::pair<Index, Index>& place) {
        const bool is_zero =
            place.second >= right.size() || (left.samples.is(right.samples) &&
                                             left.which[place.first] == right.which[place.second]);
        if (is_zero) {
            settle(place, 0);
        }
        return is_zero;
    });
    if (std::ssize(suspects) <= left.size()) {
        for (const auto& [row, column] : suspects) {
            settle({row, column},
                   direct_distance(wanted_.pairing, left.original(row), right.original(column)));
        }
        return;
    }
    // Many samples are then equal, as they are on a few categories, or nearly so.
    const std::vector<std::uint64_t>& left_hashes = left.hashes();
    const std::vector<std::uint64_t>& right_hashes = right.hashes();
    std::vector<std::optional<Row>> originals;
    const auto original = [&](const VectorPack& pack, Index i, Index place) -> const Row& {
        originals.resize(left.size() + right.size());
        return originals[place] ? *originals[place] : originals[place].emplace(pack.original(i));
    };
    for (const auto& [row, column] : suspects) {
        settle({row, column}, left_hashes[row] == right_hashes[column]
                                  ? 0
                                  : direct_distance(wanted_.pairing, original(left, row, row),
                                                    original(right, column, left.size() + column)));
    }
}

double VectorSource::self(const Samples& samples, Index i, Index output) const {
    double sum = 0;
    if (is_overlap(output)) {
        for (const double value : Vectors(samples)[i].values) {
            sum += self_term(wanted_.pairing, value);
        }
    }
    return sum;
}

} // namespace mercer::detail
