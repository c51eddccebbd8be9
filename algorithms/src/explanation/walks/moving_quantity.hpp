#pragma once

#include "explanation/game.hpp"

namespace mercer::detail::shapley {

/// A way from a background row to the row that is explained, on which the columns that differ
/// change one at a time. It is taken twice: in this order, and in the reverse.
struct Walk {
    Index background;
    Indices order;

    /// The mixtures that one direction passes, between its two ends.
    Index stops() const { return std::ssize(order) - 1; }
};

/// Some walks to one row. Those from one background row are adjacent.
struct Journey {
    const Game& game;
    Index row;
    std::span<const Walk> walks;

    const Program& program() const { return game.functions().basis().program(); }
    /// Whether that walk is the first from its background row.
    bool starts_anew(Index walk) const {
        return walk == 0 || walks[walk].background != walks[walk - 1].background;
    }
    /// The stops of some of the walks: each walk's in turn, forwards and then in reverse.
    Samples mixtures(Index first, Index count) const;
};

/// Writes a line for each stop of a walk, against one block of the basis. It is called for each
/// walk in turn.
using StopFiller = std::function<void(Index walk, double* out)>;
/// One of the kernel's quantities on a Journey, which must outlive it. Given a block's number and
/// its coordinates, it gives the filler for that block. Calls may be concurrent.
using MovingQuantity = std::function<StopFiller(Index block, const arma::mat& coordinates)>;

/// For a quantity that has parts, of which a step exchanges one.
MovingQuantity move_by_parts(const Journey& journey, Index quantity);

/// Whether it is a dot product or a squared distance of images, to which each column adds a vector.
bool is_of_linear_images(const Game& game, Index quantity);
/// For such a quantity. `basis` has those images of the basis.
MovingQuantity move_linear_images(const Journey& journey, Index quantity, const Samples& basis,
                                  const Run& run);

/// For any quantity: its own source computes it at every stop.
MovingQuantity compute_at_each_stop(const Journey& journey, Index quantity, const Run& run);

/// Sums or multiplies lines along a walk, in both its directions.
class RunningTotals {
public:
    /// Each column has a line at the start and one at the end; `common` is that of the others.
    void fill(const Walk& walk, const double* common, const arma::mat& at_start,
              const arma::mat& at_end, bool is_product, double* out);

private:
    std::vector<const double*> before_, after_;
};

} // namespace mercer::detail::shapley
