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

LabelledGraph graph_of(const GraphLists& lists) {
    const auto& [labels, starts, ends, edge_labels] = lists;
    LabelledGraph graph{std::ssize(labels), {}, labels, edge_labels};
    std::ranges::transform(starts, ends, std::back_inserter(graph.edges),
                           [](Index a, Index b) { return std::pair(a, b); });
    return graph;
}

/// The graph whose edges' labels are the entries of a matrix, and whether those differ. Nothing
/// unless the matrix is symmetric and of whole numbers.
std::optional<std::pair<LabelledGraph, bool>> graph_of_matrix(const Rows& matrix,
                                                              detail::Indices labels) {
    const Index size = std::ssize(labels);
    if (matrix.shape(0) != labels.size() || matrix.shape(1) != labels.size()) {
        return {};
    }
    LabelledGraph graph{size, {}, std::move(labels), {}};
    graph.edges.reserve(2 * size);
    graph.edge_labels.reserve(2 * size);
    bool has_weights = false;
    for (Index i = 0; i < size; ++i) {
        for (Index j = i; j < size; ++j) {
            const double value = matrix.data()[i * size + j];
            if (value != matrix.data()[j * size + i]) {
                return {};
            }
            if (value == 0) {
                continue;
            }
            if (!(std::abs(value) < 0x1p53) || value != std::trunc(value)) {
                return {};
            }
            graph.edges.emplace_back(i, j);
            graph.edge_labels.push_back(static_cast<Index>(value));
            has_weights = has_weights || graph.edge_labels.back() != graph.edge_labels.front();
        }
    }
    return std::pair(std::move(graph), has_weights);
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
    nb::class_<LabelledGraph>(module, "Graph")
        .def_static("of_lists", graph_of)
        .def_static("of_matrix", graph_of_matrix);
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
        .def_static("graphs", Samples::graphs)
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
