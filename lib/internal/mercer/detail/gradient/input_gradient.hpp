#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/kernel/tape.hpp>

namespace mercer::detail {

struct Backward;
struct PackedColumns;

/// The gradients in x of sums Σⱼ wⱼ·k(zⱼ, x) over a basis, at some samples x. Each result has a row
/// for each sample and a column for each feature.
class InputGradient {
public:
    /// `kernel` is resolved and symmetric. Throws DataError unless the samples are vectors.
    InputGradient(const Kernel& kernel, const Samples& basis, const Samples& x, const Run& run);
    InputGradient(const InputGradient&) = delete;
    InputGradient& operator=(const InputGradient&) = delete;

    /// Whether the kernel has a derivative. If it holds a user's function, only `by_differences`
    /// works.
    bool is_exact() const;
    Index features() const { return widths_[0]; }

    /// For each column of `weights` in turn, side by side.
    arma::mat of_functions(const arma::mat& weights) const;
    /// At the samples `rows`, each of which has its own column of `weights`.
    arma::mat of_own_sums(IndexSpan rows, const arma::mat& weights) const;
    /// Of k(x, x).
    arma::mat of_diagonal() const;

    /// Of any functions of the samples, side by side, by central differences.
    arma::mat by_differences(const std::function<arma::mat(const Samples&)>& functions) const;

private:
    struct Weights;
    Backward backward(const std::vector<Samples>& samples) const;
    arma::mat of_sums(IndexSpan rows, const Weights& weights) const;
    void add_rows(IndexSpan rows, Index first_row, const PackedColumns& columns,
                  const Weights& weights, arma::mat& result) const;
    void add_offloaded(IndexSpan rows, const Weights& weights, arma::mat& result) const;

    Tape tape_{.wants_parameters = false};
    BoundKernel basis_;
    BoundKernel queries_;
    Run run_;
    std::vector<Samples> query_views_;
    std::vector<bool> is_live_;
    Indices widths_;
    Indices quantities_;
    std::vector<Term> terms_;
    Formula formula_;
};

} // namespace mercer::detail
