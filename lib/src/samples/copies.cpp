// Finding equal samples, by a hash of each.

#include <mercer/detail/samples/structured.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <array>
#include <unordered_map>

namespace mercer::detail {
namespace {

template <typename Range> std::size_t hash_of(const Range& values) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(std::data(values)), std::span(values).size_bytes()});
}

std::size_t hash_of_sample(const Samples& part, Index i, std::vector<double>& room) {
    switch (part.kind()) {
    case Samples::Kind::dense:
    case Samples::Kind::sparse:
        return hash_of_row(Vectors(part)[i], room);
    case Samples::Kind::strings:
        return hash_of(storage_if<StringRows>(part)->texts[impl(part).place(i)]);
    case Samples::Kind::series:
        return hash_of(item_at<SeriesRows>(part, i));
    case Samples::Kind::graphs: {
        const AdjacencyLists& graph = item_at<GraphRows>(part, i);
        return hash_of(std::array{hash_of(graph.starts), hash_of(graph.neighbours),
                                  hash_of(graph.edge_labels), hash_of(graph.node_labels)});
    }
    case Samples::Kind::precomputed: {
        const DenseRows& rows = storage_if<PrecomputedRows>(part)->values;
        if (!rows.values.empty()) {
            return hash_of(rows.values.subspan(impl(part).place(i) * rows.width, rows.width));
        }
        [[fallthrough]];
    }
    default:
        return impl(part).place(i);
    }
}

} // namespace

std::size_t hash_of_row(const Row& row, std::vector<double>& room) {
    room.clear();
    row.for_each([&](Index j, double value) {
        if (value != 0) {
            room.push_back(static_cast<double>(j));
            room.push_back(value);
        }
    });
    return hash_of(room);
}

bool are_same_samples(const Samples& a, const Samples& b) {
    using enum Samples::Kind;
    if (a.kind() != b.kind() || a.size() != b.size() || a.features() != b.features()) {
        return false;
    }
    if (a.kind() == parts) {
        return std::ranges::equal(parts_of(a), parts_of(b), are_same_samples);
    }
    const bool shares_storage = impl(a).storage == impl(b).storage;
    if (!shares_storage && (a.kind() == objects || a.kind() == precomputed)) {
        return false;
    }
    std::vector<double> room;
    return std::ranges::all_of(sequence(a.size()), [&](Index i) {
        return (shares_storage && impl(a).place(i) == impl(b).place(i)) ||
               hash_of_sample(a, i, room) == hash_of_sample(b, i, room);
    });
}

Indices first_copies(const Samples& samples) {
    const std::vector<Samples> parts = parts_of(samples);
    std::unordered_map<std::size_t, Index> firsts;
    std::vector<double> room;
    Indices result(samples.size());
    for (Index i = 0; i < samples.size(); ++i) {
        std::size_t hash = 0;
        for (const Samples& part : parts) {
            hash = hash_of(std::array{hash, hash_of_sample(part, i, room)});
        }
        result[i] = firsts.try_emplace(hash, i).first->second;
    }
    return result;
}

} // namespace mercer::detail
