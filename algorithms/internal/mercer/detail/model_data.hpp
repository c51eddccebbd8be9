#pragma once

#include <mercer/algorithms/model.hpp>
#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/gram/expansion_data.hpp>
#include <mercer/gram.hpp>

namespace mercer::detail {

struct ModelData {
    const Algorithm* algorithm = nullptr;
    Summary summary = {};
    std::vector<Expansion> expansions = {};
    std::vector<Label> classes = {};
    std::vector<std::string> label_names = {};
    std::any state = {}; ///< The algorithm's own struct.
    /// What front ends save with the model, such as a table's columns. Fits and predictions ignore
    /// it.
    NamedArrays notes = {};

    const ExpansionData& functions() const { return impl(expansions.front()); }
    Index outputs() const { return functions().coefficients().outputs(); }
    template <typename State> const State& as() const { return std::any_cast<const State&>(state); }
    template <typename State> State& as() { return std::any_cast<State&>(state); }
};

/// The note that holds the name of a user's algorithm.
inline constexpr auto given_name_note = "algorithm_name";

/// Checks `data` and wraps it.
Model make_model(ModelData data);
/// For a model that gives labels: each sample's position in `classes`.
Indices predict_positions(const ModelData& model, const Samples& x, const Control& control);

} // namespace mercer::detail
