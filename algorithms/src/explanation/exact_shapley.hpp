#pragma once

#include "explanation/column_products.hpp"
#include "explanation/game.hpp"

namespace mercer::detail::shapley {

/// Shapley values of a linear game whose kernel is a sum of products over the columns.
class ExactValues {
public:
    /// `game` must outlive it.
    ExactValues(const Game& game, const std::vector<ColumnProduct>& products);

    /// Rows that are explained together share the background's factors.
    static constexpr Index rows_at_once = 8;
    /// The working memory of a thread.
    double thread_bytes() const;

    /// For each of those rows in turn, a row for each column. There is a column for each function.
    arma::mat of(IndexSpan rows, const Run& run) const;

private:
    struct Factor {
        Index column;
        Formula formula;
    };
    struct Product {
        double multiple;
        std::vector<Factor> factors = {};
    };

    /// For each factor in turn, a line for each of the `queries`, whose coordinates are columns.
    void fill_factors(const Product& product, const arma::mat& queries, const arma::mat& block,
                      double* out) const;
    /// To a line for each row and column.
    void add_shares(const Product& product, const arma::mat& rows, const arma::mat& block,
                    arma::mat& shares) const;

    const Game& game_;
    std::vector<Product> products_;
    std::vector<simd::Quadrature> rules_; ///< Of rising size.
};

} // namespace mercer::detail::shapley
