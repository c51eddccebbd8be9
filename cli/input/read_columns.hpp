#pragma once

#include "input/inputs.hpp"

namespace mercer::cli {

/// One of the columns that a model reads: a table's, or else a single feature.
struct ReadColumn {
    std::string name;
    detail::Role role;
    detail::Indices features; ///< As `ShapleyOptions::columns` numbers them.
    Index place = -1;         ///< In the table, if there is one.

    /// Whether its first feature is a number or a date.
    bool is_measured() const { return role == detail::Role::number || role == detail::Role::date; }
    /// That feature in one row, or NaN where the cell is empty; for a category, the position of the
    /// feature that stands for its value.
    double number(const Input& data, Index row) const;
    /// As the file has it.
    std::string cell(const Input& data, Index row) const;
};

/// Those of `data`, which was read for the model. Single features are numbered from 1, and there
/// are at least `least_features` of them.
std::vector<ReadColumn> read_columns(const Model& model, const Input& data,
                                     Index least_features = 0);

} // namespace mercer::cli
