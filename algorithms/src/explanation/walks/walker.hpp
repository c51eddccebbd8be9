#pragma once

#include "explanation/walks/moving_quantity.hpp"

namespace mercer::detail::shapley {

/// The game's payoffs along walks. A step moves a distance or a dot product by one term, and so
/// costs little more than the kernel's formula.
class Walker {
public:
    /// `game` must outlive it.
    explicit Walker(const Game& game);

    /// The working memory of a thread, and what each stop of one call adds.
    double thread_bytes() const;
    double stop_bytes(const Run& run) const;

    /// With a row for each stop, in the order of `Journey::mixtures`.
    arma::mat payoffs(Index row, std::span<const Walk> walks, const Run& run) const;

private:
    const Game& game_;
    const Program& program_;
    /// For each quantity of linear images: those of the basis.
    std::map<Index, Samples> images_;
    Indices whole_; ///< The quantities that must be computed anew at each stop.
    Formula formula_;
};

} // namespace mercer::detail::shapley
