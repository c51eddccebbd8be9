// Multiplies a kernel's formula out. A distance is a sum over the columns, so its exponential is a
// product over them; and any function of one column alone is a factor.

#include "explanation/column_products.hpp"

namespace mercer::detail::shapley {
namespace {

/// Products of two or more factors, and beside them a constant and a term for each column.
struct ProductSum {
    double constant = 0;
    std::map<Index, Term> singles = {};
    std::vector<ColumnProduct> products = {};

    bool is_constant() const { return singles.empty() && products.empty(); }

    void add(ColumnProduct product) {
        if (product.factors.size() > 1) {
            products.push_back(std::move(product));
        } else if (product.factors.empty()) {
            constant += product.multiple;
        } else {
            const auto& [column, factor] = *product.factors.begin();
            Term& own = singles.try_emplace(column, 0.0).first->second;
            own = own + product.multiple * factor;
        }
    }
    std::vector<ColumnProduct> terms() const {
        std::vector<ColumnProduct> all = products;
        for (const auto& single : singles) {
            all.push_back({1, {single}});
        }
        if (constant != 0) {
            all.push_back({constant});
        }
        return all;
    }
    /// How many factors it has in all.
    Index size() const {
        Index count = std::ssize(singles);
        for (const ColumnProduct& product : products) {
            count += std::ssize(product.factors);
        }
        return count;
    }
};

using Expanded = std::optional<ProductSum>;

ProductSum sum_of(ProductSum a, const ProductSum& b) {
    for (ColumnProduct& term : b.terms()) {
        a.add(std::move(term));
    }
    return a;
}

Expanded product_of(const ProductSum& a, const ProductSum& b, Index most_factors) {
    const std::vector<ColumnProduct> left = a.terms();
    const std::vector<ColumnProduct> right = b.terms();
    if (a.size() * std::ssize(right) + b.size() * std::ssize(left) > most_factors) {
        return {};
    }
    ProductSum result;
    for (const ColumnProduct& first : left) {
        for (const ColumnProduct& second : right) {
            ColumnProduct both{first.multiple * second.multiple, first.factors};
            for (const auto& [column, factor] : second.factors) {
                Term& own = both.factors.try_emplace(column, 1.0).first->second;
                own = own * factor;
            }
            result.add(std::move(both));
        }
    }
    return result;
}

Expanded exponential_of(const ProductSum& exponent) {
    if (!exponent.products.empty()) {
        return {};
    }
    ColumnProduct product{std::exp(exponent.constant)};
    for (const auto& [column, term] : exponent.singles) {
        product.factors.emplace(column, math::exp(term));
    }
    ProductSum result;
    result.add(std::move(product));
    return result;
}

/// Any operation on operands that are constants, or terms of the same one column.
Expanded within_one_column(const Operation& operation, const std::vector<Expanded>& operands) {
    std::optional<Index> column;
    std::vector<Term> terms;
    for (const Expanded& own : operands) {
        if (own->is_constant()) {
            terms.emplace_back(own->constant);
            continue;
        }
        if (own->size() > 1 ||
            own->singles.begin()->first != column.value_or(own->singles.begin()->first)) {
            return {};
        }
        column = own->singles.begin()->first;
        terms.push_back(own->singles.begin()->second + own->constant);
    }
    const Term result(operation, terms);
    return column ? ProductSum{0, {{*column, result}}} : ProductSum{evaluate(result, {}, {})};
}

Expanded of_operation(const Operation& operation, const std::vector<Expanded>& operands,
                      Index most_factors) {
    if (!std::ranges::all_of(operands, &Expanded::has_value)) {
        return {};
    }
    if (Expanded result = within_one_column(operation, operands)) {
        return result;
    }
    const ProductSum& a = *operands.front();
    const ProductSum& b = *operands.back();
    if (&operation == &operations::add) {
        return sum_of(a, b);
    }
    if (&operation == &operations::multiply) {
        return product_of(a, b, most_factors);
    }
    if (&operation == &operations::divide && b.is_constant()) {
        return product_of(a, {1 / b.constant}, most_factors);
    }
    if (&operation == &operations::power) {
        Expanded result = ProductSum{1};
        for (auto k = static_cast<Index>(b.constant); k > 0 && result; --k) {
            result = k > most_factors ? std::nullopt : product_of(*result, a, most_factors);
        }
        return result;
    }
    return &operation == &operations::exp ? exponential_of(a) : std::nullopt;
}

Expanded of_quantity(const Term& quantity, const ColumnParts& parts, Index columns) {
    if (!parts.has_parts(quantity->slot)) {
        return {};
    }
    std::map<Index, Term> by_column;
    for (Index column = 0; column < columns; ++column) {
        if (parts.reads(quantity->slot, column)) {
            by_column.emplace(column, quantity);
        }
    }
    if (!parts.is_product(quantity->slot)) {
        return ProductSum{0, by_column};
    }
    ProductSum result;
    result.add({1, by_column});
    return result;
}

} // namespace

std::optional<std::vector<ColumnProduct>>
as_column_products(const Program& program, const ColumnParts& parts, Index columns) {
    // Sampling would be quicker than a longer sum.
    const Index most_factors = 16 * columns + 256;
    const auto expand = [&](const Term& own, const std::vector<Expanded>& operands) -> Expanded {
        if (own->kind == Term::Kind::quantity) {
            return of_quantity(own, parts, columns);
        }
        return operands.empty() ? ProductSum{evaluate(own, {}, program.parameters())}
                                : of_operation(*own->operation, operands, most_factors);
    };
    std::map<const Term::Node*, Expanded> done;
    Expanded sum = fold_term(program.term(), expand, done);
    if (!sum) {
        return {};
    }
    sum->constant = 0;
    return sum->terms();
}

} // namespace mercer::detail::shapley
