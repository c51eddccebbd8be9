// Samples as a model's basis: what is kept of them, and how new samples are lined up with them.

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {

namespace {

struct Compactor {
    const Samples& samples;
    Indices places;

    Storage operator()(const DenseRows& rows) const {
        if (rows.is_bits()) {
            std::vector<std::uint64_t> words;
            for (const Index each = words_for(rows.width); const Index place : places) {
                std::ranges::copy(rows.bits.subspan(place * each, each), std::back_inserter(words));
            }
            return *impl(bit_samples(std::move(words), rows.width)).storage;
        }
        std::vector<double> values(places.size() * rows.width);
        for (Index k = 0; k < std::ssize(places); ++k) {
            rows.read(places[k], values.data() + k * rows.width);
        }
        return owning_rows(std::move(values), rows.width);
    }
    Storage operator()(const SparseRows& rows) const {
        const Vectors x(samples);
        SparseRows kept{rows.width, {0}, {}, {}, rows.first_number};
        for (Index i = 0; i < x.size(); ++i) {
            kept.starts.push_back(kept.starts.back() + x[i].size());
        }
        kept.columns.reserve(kept.starts.back());
        kept.values.reserve(kept.starts.back());
        for (Index i = 0; i < x.size(); ++i) {
            const Row row = x[i];
            kept.columns.insert(kept.columns.end(), row.columns, row.columns + row.size());
            kept.values.insert(kept.values.end(), row.values.begin(), row.values.end());
        }
        return kept;
    }
    Storage operator()(const StringRows& rows) const {
        return StringRows{gather(rows.texts, places)};
    }
    Storage operator()(const PrecomputedRows& rows) const {
        PrecomputedRows kept{{rows.values.width, {}, nullptr}, {}, {}};
        if (!rows.ids.empty()) {
            for (const Index place : places) {
                kept.ids.push_back(rows.ids[place]);
                kept.diagonal.push_back(rows.own_value(place));
            }
        }
        return kept;
    }
    Storage operator()(const ObjectRows& rows) const {
        return ObjectRows{rows.type, gather(rows.items, places)};
    }
    Storage operator()(const GraphRows& rows) const {
        return GraphRows{gather(rows.items, places)};
    }

    Storage operator()(const SeriesRows& rows) const {
        return SeriesRows{rows.channels, gather(rows.items, places)};
    }

    Storage operator()(const PartRows& /*rows*/) const {
        PartRows kept;
        for (const Samples& part : parts_of(samples)) {
            kept.parts.push_back(compact(part));
        }
        return kept;
    }
};

/// Moves each feature to the column that `basis` has for its number. A feature numbered before the
/// basis's first is an extra one, and goes last.
Samples renumber(const Samples& queries, Index first_number, const SparseRows& basis) {
    const Vectors x(queries);
    const Index shift = first_number - *basis.first_number;
    const Index end = std::max(basis.width, x.width() + shift);
    SparseBuilder result(end, basis.first_number);
    for (Index i = 0; i < x.size(); ++i) {
        for (const bool extra : {false, true}) {
            x[i].for_each([&](Index column, double value) {
                if ((column + shift < 0) == extra) {
                    result.add(extra ? end + column : column + shift, value);
                }
            });
        }
        result.end_row();
    }
    return result.finish();
}

/// A square matrix is taken for a training matrix, whose diagonal is k(x, x). One whose diagonal is
/// not that of the basis holds test rows, and loses the right to it.
Samples conform_precomputed(const Samples& queries, const PrecomputedRows& basis) {
    const auto& rows = *storage_if<PrecomputedRows>(queries);
    if (rows.values.width != basis.values.width) {
        fail("the precomputed rows have {} columns, but need one for each of the {} training "
             "samples",
             rows.values.width, basis.values.width);
    }
    bool is_training = !rows.ids.empty() && !rows.values.values.empty();
    for (Index i = 0; is_training && i < std::ssize(basis.ids); ++i) {
        is_training =
            rows.values.values[basis.ids[i] * (rows.values.width + 1)] == basis.own_value(i);
    }
    if (is_training || rows.ids.empty()) {
        return queries;
    }
    SampleSet set = impl(queries);
    set.storage = std::make_shared<const Storage>(PrecomputedRows{rows.values, {}, rows.diagonal});
    return Access::wrap<Samples>(std::make_shared<const SampleSet>(std::move(set)));
}

} // namespace

Samples compact(const Samples& samples) {
    const SampleSet& set = impl(samples);
    const Compactor compactor{samples, set.order.empty() ? sequence(set.size) : set.order};
    const Samples kept = make_samples(std::visit(compactor, *set.storage), set.size);
    const auto* const dense = storage_if<DenseRows>(kept);
    return dense != nullptr && dense->is_plain() ? packed_if_binary(kept) : kept;
}

Samples conform(const Samples& queries, const Samples& basis) {
    if (is_vectors(basis) ? !is_vectors(queries) : queries.kind() != basis.kind()) {
        fail("the samples are {}, but the training samples were {}", describe(queries.kind()),
             describe(basis.kind()));
    }
    if (queries.kind() == Samples::Kind::dense && queries.features() != basis.features()) {
        fail("the samples have {} features, but the training samples had {}", queries.features(),
             basis.features());
    }
    if (const auto* series = storage_if<SeriesRows>(queries);
        series != nullptr && !series->items.empty()) {
        if (const Index wanted = storage_if<SeriesRows>(basis)->channels;
            series->channels != wanted) {
            fail("the series have {} channels, but the training series had {}", series->channels,
                 wanted);
        }
    }
    if (queries.kind() == Samples::Kind::parts) {
        std::vector<Samples> parts = parts_of(queries);
        const std::vector<Samples> basis_parts = parts_of(basis);
        if (parts.size() != basis_parts.size()) {
            fail("the samples have {} parts, but the training samples had {}", parts.size(),
                 basis_parts.size());
        }
        for (std::size_t p = 0; p < parts.size(); ++p) {
            parts[p] = conform(parts[p], basis_parts[p]);
        }
        return Samples::join(std::move(parts));
    }
    if (const auto* rows = storage_if<PrecomputedRows>(basis)) {
        return conform_precomputed(queries, *rows);
    }
    const auto* from = storage_if<SparseRows>(queries);
    const auto* to = storage_if<SparseRows>(basis);
    if (from != nullptr && to != nullptr && from->first_number && to->first_number &&
        from->first_number != to->first_number) {
        return renumber(queries, *from->first_number, *to);
    }
    return queries;
}

} // namespace mercer::detail
