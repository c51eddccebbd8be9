#pragma once

#include <mercer/detail/program.hpp>
#include <mercer/detail/tiles.hpp>
#include <mercer/expansion.hpp>

#include <mutex>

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

/// Functions on the samples of a Gram: `coefficients` has one row for each entry of `basis`.
struct Combination {
    Indices basis;
    Coefficients coefficients;
    std::vector<double> offsets;
};

/// The coefficients with one row for each of a Gram's `samples`.
arma::Mat<double> to_dense(const Combination& combination, Index samples);

class ExpansionData {
public:
    /// Throws DataError if the arguments do not fit together.
    ExpansionData(const Kernel& kernel, Samples basis, Coefficients coefficients,
                  std::vector<double> offsets);
    ~ExpansionData();

    const BoundKernel& basis() const { return basis_; }
    const Coefficients& coefficients() const { return coefficients_; }
    const std::vector<double>& offsets() const { return offsets_; }

    /// Gets a batch of samples' values: output o of sample `first + i` is `values[o·stride + i]`.
    using Sink = std::function<void(Index first, Index count, const double* values, Index stride)>;
    /// Calls `sink` once per batch, concurrently, so that all values need never be held at once.
    void evaluate(const Samples& x, const Run& run, const Sink& sink) const;
    arma::Mat<double> evaluate(const Samples& x, const Run& run) const;

private:
    struct Plan;
    struct SwappedPlan;

    /// The packs of the whole basis, or null if they do not fit the run's memory.
    const Strip* packed_rows(const Run& run) const;
    Strip basis_strip(Side side) const;
    void evaluate_few(const BoundKernel& queries, const Run& run, const Sink& sink) const;

    BoundKernel basis_;
    Coefficients coefficients_;
    std::vector<double> offsets_;
    mutable std::mutex planning_;
    // Each is made by the first evaluation that needs it.
    mutable std::unique_ptr<const Plan> plan_;
    mutable std::unique_ptr<const Strip> packed_rows_;
    mutable std::unique_ptr<const SwappedPlan> swapped_plan_;
};

Expansion make_expansion(const Kernel& kernel, Samples basis, Coefficients coefficients,
                         std::vector<double> offsets);

} // namespace mercer::detail
