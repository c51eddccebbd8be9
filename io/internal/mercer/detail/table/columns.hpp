#pragma once

#include <mercer/detail/table/roles.hpp>

#include <armadillo>

namespace mercer::detail {

/// One column's cells, read as its role asks.
struct TypedColumn {
    /// Of numbers, or of dates as days since 1970. NaN where one is missing.
    arma::mat numbers = {};
    std::string unit = {};                    ///< If the numbers are written with one.
    std::optional<DateOrder> date_order = {}; ///< If the dates' spelling needs one.

    /// Of categories: each row's place among the spellings, and the first row with each spelling.
    std::vector<std::int32_t> codes = {};
    std::vector<std::string> spellings = {};
    Indices first_rows = {};

    std::vector<std::string> texts = {};
};

/// A table's columns, ready to be encoded many times over. They keep nothing of the table alive.
struct TypedColumns {
    /// Reads `places[j]` of the table as `roles[j]`, in one pass on the run's threads. `orders` is
    /// empty, or has the order of each column's dates for when the table does not show it. Throws
    /// DataError for the first cell that does not suit its role.
    TypedColumns(const TableData& table, const std::vector<Role>& roles, IndexSpan places,
                 const std::vector<std::optional<DateOrder>>& orders, const Run& run);

    /// Throws DataError if a column's unit is not the one that it had in `source`, under that
    /// `name`. Bare numbers are taken to be in that unit.
    void require_unit(Index column, std::string_view name, std::string_view expected,
                      std::string_view source) const;
    /// Adds the rows of another table, which was read with the same roles.
    void append(const TypedColumns& more);

    std::string file;
    std::vector<std::string> names;
    bool has_header;
    Index size;
    std::vector<TypedColumn> columns; ///< One for each role.
};

} // namespace mercer::detail
