#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {

/// K ≈ F·Fᵀ by blocked, randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber). Pivots are
/// drawn in proportion to the diagonal that is still unexplained.
class PivotedCholesky {
public:
    /// How many rows of an F of that rank to ask for at a time, when all are needed.
    static Index rows_at_once(Index rank, const Run& run) {
        return std::clamp<Index>(run.batch_bytes() / (8 * rank + 8), 64, 2048);
    }
    /// Its working memory for each sample, besides F.
    static constexpr double sample_bytes = 56;

    /// How pivots are drawn. In proportion to the diagonal, they leave the least trace but crowd
    /// the edges of the data. A model fits better on pivots that are spread as the samples are,
    /// with more only where samples are far worse explained than most.
    enum class Draw { by_diagonal, evenly_and_outliers };

    /// Stops at `most` columns, or once the unexplained trace is under `enough`. With `weights`,
    /// each sample's part of the trace counts that many times. Past `most_stored` columns, F is
    /// dropped and its rows are recomputed from `gram`, which must then outlive this object.
    PivotedCholesky(const GramNode& gram, Index most, double enough, const Run& run,
                    const arma::vec& weights = {}, std::optional<Index> most_stored = {},
                    Draw draw = Draw::by_diagonal);

    Index rank() const { return std::ssize(pivots_); }
    /// F, if it is stored. The result shares this object's memory.
    arma::mat factor() const { return columns_view(storage_, 0, rank()); }
    /// Some rows of F, stored or not.
    arma::mat rows(const Indices& positions, const Run& run) const;
    /// The rows of F at the pivots, which are lower triangular.
    const arma::mat& lower() const { return lower_; }
    const Indices& pivots() const { return pivots_; }
    double unexplained() const { return unexplained_; }
    /// Pivots come in blocks, of which the last may hold more than are needed. This gives the least
    /// rank, of a stored F, that leaves no more than `enough` unexplained.
    Index least_rank(double enough) const;

private:
    /// Adds the pivots `chosen`, whose rows of F so far are the columns of `known`, and takes what
    /// they explain from `left`.
    void extend(const Indices& chosen, const arma::mat& known, const arma::mat& core,
                arma::vec& left, const Run& run);

    const GramNode* gram_;
    Reservation reserved_;
    arma::mat storage_;
    arma::mat lower_;
    Indices pivots_;
    double unexplained_ = 0;
};

/// L, where L·Lᵀ is the matrix of the given pivots with its diagonal raised by the part that is
/// returned; nothing if it is indefinite. Some jitter is always added, so that L changes smoothly
/// with the kernel's parameters.
std::optional<std::pair<arma::mat, double>> factor_pivots(const GramNode& gram, IndexSpan pivots,
                                                          const Run& run);

/// The rank of a factor that takes about as long to make as `products` products with the Gram, and
/// that fits `bytes` together with `squares` matrices of rank × rank.
Index affordable_rank(const GramNode& gram, double products, Index bytes, double squares,
                      const Run& run);

} // namespace mercer::detail
