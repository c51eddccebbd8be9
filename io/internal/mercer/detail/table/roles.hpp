#pragma once

#include <mercer/detail/table/table_data.hpp>

namespace mercer::detail {

/// The values are those in model files.
enum class Role { ignored = 0, target = 1, number = 2, category = 3, text = 4, date = 5, id = 6 };
inline constexpr Index role_count = 7;
inline constexpr Index most_categories = 5000;

std::string_view to_string(Role role);
/// Throws OptionError for a name that is none of those that a user can give a feature.
Role role_named(std::string_view name);
/// Whether a model reads such a column.
inline bool is_input(Role role) { return role >= Role::number && role <= Role::date; }
Indices with_role(const std::vector<Role>& roles, Role role);

/// What a user has said of a table's columns, and what the fit needs of them.
struct RoleRequest {
    ColumnRoles given = {};
    /// More columns to ignore, each list after the name of the flag that gave it.
    std::vector<std::pair<std::string, std::string>> set_aside = {};
    bool needs_target = false;
    std::vector<Kernel> kernels = {}; ///< Those that will be tried.
    bool wants_extras = true;         ///< As `EncodingOptions::has_extras`.
};

/// The role that a column's name and cells suggest, if it is neither a target nor the only feature.
Role usual_role(const TableData& table, Index column);
/// The role that its cells alone suggest, for a column that must be used.
Role role_as_feature(const TableData& table, Index column);
/// Throws OptionError if a column is given two roles.
std::vector<Role> choose_roles(const TableData& table, const RoleRequest& request, const Run& run);

bool is_named_as_id(std::string_view name);
/// Whether a cell is a whole number with a leading zero, as 02116 is.
bool is_code(std::string_view cell);
bool is_constant(const TableData& table, Index column);
/// What may be wrong with using a column that way, if anything.
std::optional<std::string> column_warning(const TableData& table, Index column, Role role);
/// Throws DataError if the table's dates show that its rows run newest first.
void require_time_order(const TableData& table);

} // namespace mercer::detail
