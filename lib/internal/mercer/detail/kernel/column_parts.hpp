#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/kernel/program.hpp>
#include <mercer/detail/simd/columns.hpp>

namespace mercer::detail {

class FeatureFormula;

/// A kernel's quantities between some queries and a basis, taken apart by the columns of a table.
/// A distance or a dot product is a sum of one *part* for each column, as long as no map on the way
/// to it mixes the features. A `prod` in a formula is a product of parts.
///
/// A sample's *coordinates* are its features in each view that such a quantity reads, one view
/// after another, and in each view one column after another.
class ColumnParts {
public:
    /// `column_of` has the column of each feature of the queries' vectors, which are the first part
    /// of joined samples. The queries conform to the basis, which must outlive this.
    ColumnParts(const BoundKernel& basis, const Samples& queries, IndexSpan column_of,
                Index columns, const Run& run);

    bool has_parts(Index quantity) const { return quantities_[quantity].has_value(); }
    bool is_product(Index quantity) const { return quantities_[quantity]->is_product; }
    /// Otherwise the column's part is 0, or in a product 1.
    bool reads(Index quantity, Index column) const {
        const Indices& starts = views_[quantities_[quantity]->view].starts;
        return starts[column + 1] > starts[column];
    }

    Index dimensions() const { return dimensions_; }
    /// With a column for each of those queries.
    arma::mat of_queries(IndexSpan which) const { return coordinates(&View::queries, which); }

    /// The basis comes in blocks of `simd::line_length` samples.
    Index blocks() const { return divide_up(basis_size_, simd::line_length); }
    /// The last block is filled up with copies of a sample.
    Indices samples_in(Index block) const;
    /// A line for each coordinate.
    arma::mat of_block(Index block) const {
        return coordinates(&View::basis, samples_in(block)).t();
    }

    /// Adds one column's part to the line `out`, or multiplies it in. `query` and `block` hold
    /// coordinates.
    void combine(Index quantity, Index column, const double* query, const arma::mat& block,
                 double* out) const;
    /// Sets `out` to that part alone.
    void fill(Index quantity, Index column, const double* query, const arma::mat& block,
              double* out) const {
        std::fill_n(out, simd::line_length, is_product(quantity) ? 1 : 0);
        combine(quantity, column, query, block, out);
    }

private:
    struct View {
        Samples basis, queries;
        Indices places; ///< Of each feature, among the coordinates.
        Indices starts; ///< Likewise of each column, and then the end of the last.
    };
    struct Quantity {
        Index view; ///< Among `views_`.
        bool is_product;
        /// It has one of these two. In the formula, the basis lies along the lines.
        std::optional<simd::PairTerm> term = {};
        std::shared_ptr<const FeatureFormula> formula = {};
    };

    void add_view(const Samples& basis, const Samples& queries, IndexSpan column_of, Index columns);
    static Quantity quantity_of(const QuantityMeaning& meaning, Index view);
    arma::mat coordinates(Samples View::*samples, IndexSpan which) const;

    Index basis_size_;
    Index dimensions_ = 0;
    std::vector<View> views_;
    std::vector<std::optional<Quantity>> quantities_;
};

} // namespace mercer::detail
