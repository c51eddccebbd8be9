#pragma once

#include "explanation/sample_columns.hpp"

#include <mercer/detail/explanations.hpp>
#include <mercer/detail/kernel/column_parts.hpp>
#include <mercer/detail/model_data.hpp>

namespace mercer::detail::shapley {

/// The game whose players are the columns. Its payoff for a mixture of two rows is what the model
/// predicts there, or a classifier's decision values.
class Game {
public:
    /// The samples of `all` are the `background_rows`, and then the rows to explain.
    Game(const ModelData& model, Response response, SampleColumns all, Index background_rows,
         const Run& run);

    const ExpansionData& functions() const { return model_.functions(); }
    /// With a row for each sample.
    arma::mat payoffs(const Samples& x, const Run& run) const;
    /// The same from the functions' values, if there are `parts`.
    arma::mat respond(const arma::mat& values) const {
        return response_ ? response_(values) : values;
    }
    /// Whether the payoffs are those values themselves.
    bool is_linear() const { return parts && !response_; }

    SampleColumns columns;
    Index background;
    /// Given if the payoffs follow from sums of kernel values over the basis.
    std::optional<ColumnParts> parts;
    arma::mat background_coordinates;

private:
    bool has_own_means() const;

    const ModelData& model_;
    Response response_;
};

/// The coefficients of one block of the basis.
class BlockCoefficients {
public:
    BlockCoefficients(const Coefficients& all, Index block);

    /// Row k, column o of `sums` gains the dot product of line k with function o's coefficients.
    void add_sums(Values lines, Index first_row, arma::mat& sums) const;

private:
    arma::mat by_function_;
    Indices used_; ///< The functions that have any here.
};

} // namespace mercer::detail::shapley
