#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/run/temporary_file.hpp>

namespace mercer::detail {

/// K + diag(noises) = RᵀR, with only the triangle of R stored, as bands of columns. They are in
/// memory if the budget allows, and otherwise in a temporary file.
class PackedFactor {
public:
    /// Null if the matrix is singular to working precision, if there is room for R nowhere, or if
    /// it would need a file and iterating is quicker for that many `queries`.
    static std::unique_ptr<const PackedFactor> of(const GramNode& gram, const arma::vec& noises,
                                                  Index queries, const Run& run);

    /// b = R⁻ᵀ·b
    void divide(arma::mat& b, const Run& run) const;
    /// b = R⁻¹·b
    void divide_backwards(arma::mat& b, const Run& run) const;
    /// The memory that `divide` reads a band into.
    double workspace() const { return file_ ? 8.0 * static_cast<double>(size_ * width_) : 0; }

private:
    /// The columns from `first`, down to the end of their corner.
    blas::View band(Index first, double* room) const;
    Index offset(Index first) const { return first * (first + width_) / 2; }
    /// Whether the matrix is definite. It works on `group` columns at a time.
    bool factor(const GramNode& gram, const arma::vec& noises, Index group, const Run& run);

    Index size_ = 0;
    Index width_ = 0;
    Buffer memory_;
    std::optional<TemporaryFile> file_;
};

} // namespace mercer::detail
