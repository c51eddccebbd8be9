#pragma once

#include <mercer/detail/indices.hpp>

namespace mercer::detail {

/// A sparse matrix with one column per function. A dense one would take gigabytes for the class
/// pairs of a hundred classes.
struct Coefficients {
    Indices starts = {0}; ///< Output o holds the entries from starts[o] up to starts[o + 1].
    Indices rows;
    std::vector<double> values;

    Index outputs() const { return std::ssize(starts) - 1; }
    void add(Index row, double value) {
        rows.push_back(row);
        values.push_back(value);
    }
    void end_output() { starts.push_back(std::ssize(rows)); }
};

/// The nonzero entries of `matrix`.
Coefficients to_coefficients(const arma::Mat<double>& matrix);
/// The same matrix with one output for each of its `rows`.
Coefficients transpose(const Coefficients& coefficients, Index rows);
arma::SpMat<double> to_sparse(const Coefficients& coefficients, Index rows);
/// Throws DataError unless `coefficients` is a well-formed, finite matrix with that many rows.
void check_coefficients(const Coefficients& coefficients, Index rows);

} // namespace mercer::detail
