#include "bridge.hpp"

#include <mercer/detail/samples/structured.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::python {
namespace {

using FloatRows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// Shares the array's memory, and keeps it alive.
Samples dense_samples(const Rows& rows) {
    const auto owner = std::make_shared<const Rows>(rows);
    const nb::gil_scoped_release release;
    return detail::checked_samples(
        {static_cast<Index>(rows.shape(1)), {rows.data(), rows.size()}, owner},
        static_cast<Index>(rows.shape(0)));
}

Samples float_samples(const FloatRows& rows) {
    const auto owner = std::make_shared<const FloatRows>(rows);
    const nb::gil_scoped_release release;
    return detail::checked_samples(
        {static_cast<Index>(rows.shape(1)), {}, owner, {rows.data(), rows.size()}},
        static_cast<Index>(rows.shape(0)));
}

/// `words` has a row of 64-bit words for each sample.
Samples
bit_rows(const nb::ndarray<const std::uint64_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>& words,
         Index features) {
    return detail::bit_samples({words.data(), words.data() + words.size()}, features);
}

/// Each is its nodes' labels, and then its edges' starts, ends and labels.
using GraphLists = std::tuple<detail::Indices, detail::Indices, detail::Indices, detail::Indices>;

Samples graph_samples(const std::vector<GraphLists>& items) {
    std::vector<LabelledGraph> graphs;
    for (const auto& [labels, starts, ends, edge_labels] : items) {
        LabelledGraph& graph =
            graphs.emplace_back(LabelledGraph{std::ssize(labels), {}, labels, edge_labels});
        std::ranges::transform(starts, ends, std::back_inserter(graph.edges),
                               [](Index a, Index b) { return std::pair(a, b); });
    }
    return Samples::graphs(graphs);
}

/// The rows, the columns and the values of the entries that are not 0, from the diagonal on.
using UpperEntries = std::tuple<detail::Indices, detail::Indices, std::vector<double>>;

/// Nothing unless the square matrix is finite and exactly symmetric.
std::optional<UpperEntries> upper_entries(const Rows& matrix) {
    const auto size = static_cast<Index>(matrix.shape(0));
    const double* const entries = matrix.data();
    if (matrix.shape(1) != matrix.shape(0)) {
        return {};
    }
    UpperEntries found;
    auto& [rows, columns, values] = found;
    for (Index i = 0; i < size; ++i) {
        for (Index j = i; j < size; ++j) {
            const double value = entries[i * size + j];
            if (value != entries[j * size + i] || std::isinf(value)) {
                return {};
            }
            if (value != 0) {
                rows.push_back(i);
                columns.push_back(j);
                values.push_back(value);
            }
        }
    }
    return found;
}

Samples series_samples(const std::vector<Rows>& items) {
    std::vector<arma::mat> series;
    std::ranges::transform(items, std::back_inserter(series), matrix_of);
    return Samples::series(series);
}

Samples precomputed_samples(const Rows& rows) {
    const Samples checked = dense_samples(rows);
    const Index with_ids = checked.size() == checked.features() ? checked.size() : 0;
    return make_samples(detail::PrecomputedRows{*detail::storage_if<detail::DenseRows>(checked),
                                                detail::sequence(with_ids),
                                                {}},
                        checked.size());
}

/// A matrix, the three arrays of a sparse one, or a list. Precomputed samples keep nothing.
nb::object contents_of(const Samples& samples) {
    if (const auto* rows = detail::storage_if<detail::SparseRows>(samples)) {
        return nb::make_tuple(to_numpy(rows->values), to_numpy(rows->columns),
                              to_numpy(rows->starts));
    }
    if (const auto* rows = detail::storage_if<detail::StringRows>(samples)) {
        return nb::cast(rows->texts);
    }
    if (const auto* rows = detail::storage_if<detail::GraphRows>(samples)) {
        nb::list items;
        for (const detail::AdjacencyLists& graph : rows->items) {
            items.append(nb::make_tuple(to_numpy(graph.edge_labels), to_numpy(graph.neighbours),
                                        to_numpy(graph.starts), to_numpy(graph.node_labels)));
        }
        return items;
    }
    if (const auto* rows = detail::storage_if<detail::SeriesRows>(samples)) {
        nb::list items;
        for (const std::vector<double>& values : rows->items) {
            items.append(to_numpy(
                arma::mat(values.data(), rows->channels, values.size() / rows->channels).t()));
        }
        return items;
    }
    if (const auto* rows = detail::storage_if<detail::ObjectRows>(samples)) {
        nb::list items;
        for (const auto& item : rows->items) {
            items.append(static_cast<const Object*>(item.get())->get());
        }
        return items;
    }
    return to_numpy(samples.kind() == Samples::Kind::dense ? samples.to_matrix() : arma::mat());
}

} // namespace

void bind_samples(nb::module_& module) {
    module.def("upper_entries", upper_entries);
    nb::class_<Samples>(module, "Samples")
        .def_static("dense", dense_samples)
        .def_static("floats", float_samples)
        .def_static("precomputed", precomputed_samples)
        .def_static("sparse",
                    [](const List<Index>& starts, const List<std::int32_t>& columns,
                       const List<double>& values, Index features) {
                        return Samples::sparse(copy_of(starts), copy_of(columns), copy_of(values),
                                               features);
                    })
        .def_static("strings", Samples::strings)
        .def_static("bits", bit_rows)
        .def_static("graphs", graph_samples)
        .def_static("series", series_samples)
        .def_static("objects",
                    [](const nb::list& items) {
                        return Samples::of(std::vector<Object>(items.begin(), items.end()));
                    })
        .def_static("stack", Samples::stack)
        .def_prop_ro("kind",
                     [](const Samples& self) {
                         constexpr std::array names = {"vectors",     "vectors", "strings",
                                                       "precomputed", "objects", "parts",
                                                       "graphs",      "series"};
                         return names.at(static_cast<std::size_t>(self.kind()));
                     })
        .def_prop_ro("size", &Samples::size)
        .def_prop_ro("features", &Samples::features)
        .def("contents", contents_of);
}

} // namespace mercer::python
