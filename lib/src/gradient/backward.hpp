#pragma once

#include "gradient/pair_slopes.hpp"

/// What the gradients in a kernel's parameters and in its samples share: the way from the slopes in
/// pair quantities, through a sample's features in each view, back to its own.
namespace mercer::detail {

/// Samples in each view of a taped kernel, with the pair quantities that have slopes.
struct Backward {
    const Tape& tape;
    const Program& program;
    const std::vector<Samples>& samples; ///< By view.
    const std::vector<bool>& is_live;    ///< By view: whether slopes are wanted there.
    const Indices& quantities;
    /// By view, if the other side's samples may be wider: the greater width.
    IndexSpan widths = {};

    const QuantityMeaning& meaning(Index k) const { return program.meanings()[quantities[k]]; }
    Index width(Index view) const {
        return widths.empty() ? Vectors(samples[view]).width() : widths[view];
    }
};

/// By view: whether its samples move with a parameter whose slot is `wanted`.
std::vector<bool> live_views(const Tape& tape, const std::vector<bool>& wanted);
/// The wanted slots that are in the kernel's formula, and not in a map.
Indices formula_slots(const Tape& tape, std::vector<bool> wanted);
/// The quantities of live views that move with a row's sample.
Indices moving_quantities(const Program& program, const std::vector<bool>& is_live);
/// The kernel's derivatives in the parameters at `slots`, and then in the `quantities`, as Partners
/// take them.
std::vector<Term> kernel_derivatives(const Program& program, IndexSpan slots, IndexSpan quantities);

/// A batch of columns, packed once for all the rows.
struct PackedColumns {
    PackedColumns(const BoundKernel& kernel, const Backward& backward, IndexSpan which,
                  Index offset, const Run& run);

    Strip strip;
    Index first;
    std::vector<Partners> partners; ///< By quantity.
};

/// Some rows' samples and their slopes, in each view, with a column for each row.
class RowSlopes {
public:
    RowSlopes(const Backward& backward, IndexSpan which);

    /// The samples as quantity k sees them.
    const arma::mat& x(Index k) const { return x_[backward_.meaning(k).view]; }
    /// A matrix of zeros for each quantity, to which its Partners add.
    std::vector<arma::mat> empty_sums(const PackedColumns& columns) const;
    void add(const PackedColumns& columns, const std::vector<arma::mat>& sums);
    /// The same from what `DeviceMatrix::weigh` gives these rows, from the first quantity's term
    /// on.
    void add(const double* results, Index stride);
    /// The same from the slopes in the features of a live view.
    void add(Index view, const arma::mat& slopes) { slopes_[view] += slopes; }

    /// Takes the slopes back through the maps, and adds those in the maps' parameters to
    /// `by_slot`, unless that is empty. Returns those in the samples' own features, if view 0 is
    /// live, and leaves all the slopes 0.
    arma::mat pull_back(std::span<double> by_slot);

private:
    Backward backward_;
    Index count_;
    std::vector<arma::mat> x_;
    std::vector<arma::mat> slopes_;
};

} // namespace mercer::detail
