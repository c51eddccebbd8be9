#pragma once

#include <mercer/algorithms/model.hpp>

#include <filesystem>

namespace mercer {

namespace detail {
struct TableData;
}

/// What `read_table` would otherwise work out.
struct TableOptions {
    detail::ByName by_name = {};
    std::string encoding = "UTF-8";     ///< Any that iconv knows.
    std::optional<char> separator = {}; ///< A space stands for any run of blanks.
    std::optional<char> decimal = {};   ///< A point or a comma.
    std::optional<bool> header = {};    ///< Whether the first row names the columns.
};

/// Rows of text cells under named columns. Immutable, cheap to copy and safe to share.
class Table final {
public:
    /// Decimals take a point. Throws DataError unless each row has one cell for each name.
    Table(std::vector<std::string> names, const std::vector<std::vector<std::string>>& rows);

    /// The number of rows.
    Index size() const;
    /// Without a header, the columns' numbers from 1.
    const std::vector<std::string>& names() const;
    /// Without its padding. Throws DataError if there is no such cell.
    std::string_view cell(Index row, Index column) const;

private:
    friend detail::Access;
    explicit Table(std::shared_ptr<const detail::TableData> impl) : impl_(std::move(impl)) {}

    std::shared_ptr<const detail::TableData> impl_;
};

/// Reads CSV, TSV, ARFF or columns separated by blanks, compressed or not; `-` is standard input.
/// Throws DataError with the file, line and cause.
Table read_table(const std::filesystem::path& path, const TableOptions& options = {});

/// The columns that a model reads, if the command trained it on a table; otherwise none.
std::vector<std::string> input_columns(const Model& model);

/// Rows as the samples of such a model. Columns are matched by name, and others ignored. Missing
/// numbers get the training median; a category that training never saw matches none, and adds to
/// `warnings` if that is given, as do rows that reading left out. With many categories the samples
/// are sparse. Throws DataError for a missing column or a cell that is no number.
Samples encode(const Model& model, const Table& table,
               std::vector<std::string>* warnings = nullptr);

} // namespace mercer
