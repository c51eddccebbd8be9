#pragma once

#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gradient/pair_weights.hpp>
#include <mercer/detail/gram/tiles.hpp>
#include <mercer/detail/kernel/tape.hpp>

namespace mercer::detail {

struct Backward;

/// Sums Wᵢⱼ·∂Kᵢⱼ/∂θ for all of a kernel's parameters at once, a tile at a time.
///
/// The kernel's formula is differentiated in its own parameters and in its pair quantities. The
/// latter give each row's sample a slope in its features, which goes back through the maps that
/// made them, such as length scales. K is symmetric, so a column's share of a pair is what it gets
/// as a row of the transposed block.
class KernelGradient {
public:
    /// `wanted` has a flag for each parameter of `kernel`, which is resolved; or none, for all.
    KernelGradient(const Kernel& kernel, const Samples& samples, const std::vector<bool>& wanted,
                   const Run& run);

    /// For a square block, where `twice` is W + Wᵀ.
    void add_square(IndexSpan rows, const PairWeights& twice) { add_half(rows, rows, twice); }
    void add_block(IndexSpan rows, IndexSpan columns, const arma::mat& weights);
    void add_diagonal(IndexSpan rows, const arma::vec& weights);

    /// One for each parameter, and 0 for those not wanted. Throws DataError if it overflows.
    arma::vec total() const;

private:
    class Rows;

    /// Takes the slots that lie outside a map or source with no derivative out of `wanted`.
    void find_opaque_slots(std::vector<bool>& wanted);
    /// Half of the formula's own derivatives, and all that goes through one side's samples: the
    /// rows' on the host, and the columns' on a device. Each comes with its transposed block.
    void add_half(IndexSpan rows, IndexSpan columns, const PairWeights& given);
    void add_local_half(IndexSpan rows, IndexSpan columns, const TileUser& weights);
    void add_offloaded_half(IndexSpan rows, IndexSpan columns, const PairWeights& weights);

    Backward backward() const;
    /// What the step of a parameter's central difference is a small part of.
    double natural_size(Index slot) const;
    /// Adds the central differences of `sum` for the opaque slots.
    void add_differences(const std::function<double(const BoundKernel&)>& sum);

    Tape tape_;
    BoundKernel bound_;
    Run run_;
    Indices positions_;        ///< Of each slot among the kernel's parameters.
    std::vector<bool> wanted_; ///< By slot, except for the opaque ones.
    Indices opaque_;
    std::vector<bool> is_live_; ///< By view: whether its samples move with a wanted parameter.
    /// The formula has the derivative in each of these slots, and then in each of these quantities.
    Indices slots_;
    Indices quantities_;
    std::vector<Term> terms_;
    Formula formula_;
    Index width_ = 0;  ///< The numbers that one sample needs on the way back.
    Index height_ = 1; ///< The rows of a tile.
    arma::mat sums_;   ///< By slot and lane.
    arma::vec differences_;
};

} // namespace mercer::detail
