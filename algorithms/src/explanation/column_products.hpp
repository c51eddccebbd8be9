#pragma once

#include <mercer/detail/kernel/column_parts.hpp>

namespace mercer::detail::shapley {

/// A multiple of a product with a factor for each of some columns. In a factor, a quantity stands
/// for its part in that column.
struct ColumnProduct {
    double multiple = 1;
    std::map<Index, Term> factors = {};
};

/// The kernel as a sum of such products, less any constant. Nothing if its formula does not show it
/// to be one, or if the sum would be long.
std::optional<std::vector<ColumnProduct>>
as_column_products(const Program& program, const ColumnParts& parts, Index columns);

} // namespace mercer::detail::shapley
