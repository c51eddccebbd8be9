#pragma once

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/run/peers.hpp>
#include <mercer/detail/table/table_data.hpp>

#include <armadillo>

namespace mercer::detail {

/// The targets that a file gives: numbers, or else one column of text.
struct TargetColumns {
    arma::mat numbers = {};              ///< One row per sample; NaN where it is missing.
    std::vector<std::string> texts = {}; ///< Empty where it is missing.
    std::optional<bool> keep_case = {};  ///< As in ColumnRoles.

    /// Labels are text as soon as one of them is. For `classes`, so are codes such as 007, and
    /// numbers with more digits than a double holds.
    static TargetColumns in(const TableData& table, const Indices& columns, TargetKind kind);

    bool is_empty() const { return numbers.n_cols == 0 && texts.empty(); }
    /// What they plainly are: text is classes, and fractions or many whole numbers are a quantity.
    TargetKind usual_kind(bool is_from_table) const;
    /// The same for an algorithm that takes either kind, and suits a rating or a count as a
    /// quantity. Only text, and yes and no written as 1 and 0 or −1, are then classes.
    TargetKind strict_kind() const;
    /// The rows whose targets are all there.
    Indices known_rows() const;
    TargetColumns subset(IndexSpan rows) const;
    /// The same names on every process.
    Labels labels(const Peers& peers = *Peers::alone()) const;
    /// Each row's position among a model's classes, or −1 if it has no such class.
    Indices positions_in(const Model& model) const;
    /// Labels that number the model's classes from 0, in its spelling, and then any others.
    Labels labels_for(const Model& model) const;
    /// What `score` takes for the model. Throws DataError unless there is one target of its kind.
    Targets scored_by(const Model& model) const;
    /// A row's class, as the file spells it.
    std::string name(Index row) const;
};

} // namespace mercer::detail
