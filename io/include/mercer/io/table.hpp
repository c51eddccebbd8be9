#pragma once

#include <mercer/algorithms/shapley.hpp>

#include <filesystem>

namespace mercer {

namespace detail {
struct TableData;
}

/// How to read a date such as 03/04/2024.
enum class DateOrder {
    day_first,   ///< The third of April.
    month_first, ///< The fourth of March.
};

/// What `read_table` would otherwise work out.
struct TableOptions {
    detail::ByName by_name = {};
    std::string encoding = "UTF-8";           ///< Any that iconv knows.
    std::optional<char> separator = {};       ///< A space stands for any run of blanks.
    std::optional<char> decimal = {};         ///< A point or a comma.
    std::optional<bool> header = {};          ///< Whether the first row names the columns.
    std::optional<DateOrder> date_order = {}; ///< Needed only if no date in a column shows it.
};

/// What a table's target is.
enum class Task {
    classes,  ///< Labels, of which a classifier gives one.
    quantity, ///< Numbers, for a regression.
};

/// What `train` would otherwise work out of a table's columns. Each is given by its name, or by its
/// number from 1.
struct ColumnRoles {
    detail::ByName by_name = {};
    std::vector<std::string> target = {};     ///< By default the last column.
    std::vector<std::string> ignore = {};     ///< To leave out.
    std::vector<std::string> numbers = {};    ///< Even if they look like ids, codes or dates.
    std::vector<std::string> categories = {}; ///< Even if they hold numbers.
    std::vector<std::string> dates = {};      ///< Dates, times or both.
    std::vector<std::string> text = {};       ///< Free text.
    /// By default, text is classes; fractions, or many different whole numbers, are a quantity.
    std::optional<Task> task = {};
    /// Whether `Yes` and `yes` are two values. By default only those such as `AA` and `Aa` are.
    std::optional<bool> keep_case = {};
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
    /// Those columns, in that order and unscaled, as for `Samples::rows`. A missing cell is NaN.
    /// Throws DataError for a name that is no column, or a cell that is no number.
    arma::Mat<double> numbers(const std::vector<std::string>& columns) const;

private:
    friend detail::Access;
    explicit Table(std::shared_ptr<const detail::TableData> impl) : impl_(std::move(impl)) {}

    std::shared_ptr<const detail::TableData> impl_;
};

/// Reads CSV, TSV, ARFF or columns separated by blanks, compressed or not; `-` is standard input.
/// Throws DataError with the file, line and cause.
Table read_table(const std::filesystem::path& path, const TableOptions& options = {},
                 const Control& control = {});

/// The columns that a model reads, if it was trained on a table; otherwise none.
std::vector<std::string> input_columns(const Model& model);

/// Rows as the samples of such a model. Columns are matched by name, and others ignored. Missing
/// numbers get the training median; a category that training never saw matches none, and adds to
/// `warnings` if that is given, as do rows that reading left out. With many categories the samples
/// are sparse. Throws DataError for a missing column or a cell that is no number.
Samples encode(const Model& model, const Table& table,
               std::vector<std::string>* warnings = nullptr);

/// Shapley values for such a model, with a column for each of those of `x`. A column that the model
/// does not read gets 0.
ShapleyValues shapley_values(const Model& model, const Table& x, const Table& background,
                             ShapleyOptions options = {}, const Control& control = {});

} // namespace mercer
