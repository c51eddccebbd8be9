#include "input/read_columns.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::cli {
using namespace detail;

double ReadColumn::number(const Input& data, Index row) const {
    double found = 0;
    const Samples vectors = parts_of(data.samples)[0];
    Vectors(vectors)[row].for_each([&](Index j, double value) {
        if (is_measured() && j == features[0]) {
            found = value;
        } else if (!is_measured() && value != 0 && std::ranges::binary_search(features, j)) {
            found = static_cast<double>(j);
        }
    });
    return is_measured() && data.table && is_no_number(data.table->cell(row, place)) ? NAN : found;
}

std::string ReadColumn::cell(const Input& data, Index row) const {
    return data.table ? std::string(data.table->cell(row, place))
                      : fmt::format("{:.6g}", number(data, row));
}

std::vector<ReadColumn> read_columns(const Model& model, const Input& data, Index least_features) {
    constexpr Index most_features = 10'000;
    std::vector<ReadColumn> columns;
    if (const std::optional<Encoder> encoder = data.encoder ? data.encoder : Encoder::of(model)) {
        const Indices places = data.table ? encoder->locate(impl(*data.table)) : Indices();
        const std::vector<Indices> features = encoder->features_of_columns();
        const std::vector<std::string> names = encoder->names();
        for (std::size_t j = 0; const Role role : encoder->roles()) {
            if (!features[j].empty()) {
                columns.push_back({names[j], role, features[j], data.table ? places[j] : -1});
            }
            ++j;
        }
        return columns;
    }
    const Samples& basis = model.expansion().basis();
    if (!is_vectors(basis)) {
        fail("the samples are {}, which have no columns", detail::describe(basis.kind()));
    }
    const Index width =
        std::max({conform(data.samples, basis).features(), basis.features(), least_features});
    if (width > most_features) {
        fail("there are {} features, but at most {} are explained one by one", width,
             most_features);
    }
    for (Index j = 0; j < width; ++j) {
        columns.push_back({fmt::format("feature_{}", j + 1), Role::number, {j}});
    }
    return columns;
}

} // namespace mercer::cli
