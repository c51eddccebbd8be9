#pragma once

#include <mercer/detail/model_data.hpp>
#include <mercer/detail/table_data.hpp>

namespace mercer::detail {

/// The values are those in model files.
enum class Role { ignored = 0, target = 1, number = 2, category = 3, text = 4 };

std::string_view to_string(Role role);
/// What may be wrong with using a column that way, if anything.
std::optional<std::string> column_warning(const TableData& table, Index column, Role role);

/// Turns a table's rows into samples, by what some training rows showed.
///
/// Numbers and one-hot categories, in the columns' order, make one vector, which is sparse if
/// there are many categories. Each text column is a
/// string. With more than one of these, the samples are joined, the vector first.
class Encoder {
public:
    /// One role for each column.
    Encoder(const TableData& table, std::vector<Role> roles, IndexSpan training);
    /// `view` is 1 for CCA's second table. Nothing if the model was not trained on a table.
    static std::optional<Encoder> of(const Model& model, Index view = 0);
    /// One with no columns.
    static Encoder plain() { return {}; }
    void store(NamedArrays& notes, Index view = 0) const;

    const std::vector<Role>& roles() const { return roles_; }
    std::vector<std::string> names(std::initializer_list<Role> wanted) const;
    /// Of the vector's entries, such as `island=Dream`.
    std::vector<std::string> feature_names() const;
    /// The name of the column that each of them comes from.
    std::vector<std::string> feature_columns() const;
    /// The vector's entries that are categories.
    Indices indicators() const;

    /// Where each training column is in another table; −1 if it is not there. Throws DataError if
    /// one that the model reads is missing.
    Indices locate(const TableData& table) const;
    Samples encode(const TableData& table, IndexSpan places,
                   std::vector<std::string>* warnings) const;

private:
    Encoder() = default;
    Index entries(Index column) const;
    /// Each row's position among a column's categories, or −1.
    std::vector<std::int32_t> categories_in(const TableData& table, Index column, Index place,
                                            std::vector<std::string>* warnings) const;
    Samples encode_vectors(const TableData& table, IndexSpan places,
                           std::vector<std::string>* warnings) const;
    Indices locate_by_position(const TableData& table) const;

    std::vector<std::string> names_;
    std::vector<Role> roles_;
    std::vector<double> medians_;
    std::vector<std::vector<std::string>> categories_; ///< Sorted keys; a missing one is empty.
    bool has_header_ = true;
};

} // namespace mercer::detail
