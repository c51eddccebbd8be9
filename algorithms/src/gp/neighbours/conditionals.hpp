#pragma once

#include "gp/neighbours/tree.hpp"

#include <mercer/detail/gradient/stationary_kernel.hpp>

namespace mercer::detail::gp {

/// Observations that others may be conditioned on.
struct Sites {
    arma::mat coordinates; ///< As StationaryKernel has them.
    arma::vec noises;
};

/// The laws of a few observations, one in each lane, each given those at its own neighbours N. With
/// C = K + noise, the weights are b = C_NN⁻¹·C_Ni and the variance is d = Cᵢᵢ − C_iN·b.
///
/// Its vectors have a row for each lane, and a column for each neighbour and then for the
/// observation itself.
class Conditionals {
public:
    static constexpr Index lanes = simd::system_lanes;

    /// The kernel and the sites must outlive it.
    Conditionals(const StationaryKernel& kernel, const Sites& sites, Index most_neighbours);

    /// The list must last until `clear`. Returns the lane.
    Index add(const double* coordinates, double noise, std::span<const Neighbour> neighbours);
    /// Throws DataError if a block is not positive definite.
    void solve();
    void clear() { count_ = 0; }

    /// The lanes in use.
    Index count() const { return count_; }
    std::span<const Neighbour> neighbours(Index lane) const { return neighbours_[lane]; }
    /// (−b, 1)/√d, which turns the observations into an innovation of variance 1.
    const arma::mat& whitening() const { return whitening_; }
    double precision_root(Index lane) const { return whitening_.at(lane, most_); }
    double variance(Index lane) const { return 1 / std::pow(precision_root(lane), 2); }
    /// b, with a last column of zeros.
    arma::mat weights() const;

    /// `value(site)` for each neighbour, and zeros elsewhere.
    template <typename Value> arma::mat at_neighbours(const Value& value) const {
        arma::mat result(lanes, most_ + 1, arma::fill::zeros);
        for (Index lane = 0; lane < count_; ++lane) {
            for (Index j = 0; const Neighbour site : neighbours_[lane]) {
                result.at(lane, j++) = value(site);
            }
        }
        return result;
    }
    /// C_NN⁻¹ times the neighbours' columns, with a last column of zeros.
    arma::mat divided(arma::mat values) const;

    StationaryKernel::Blocks blocks;

private:
    const Sites& sites_;
    Index most_;
    Index count_ = 0;
    std::array<std::span<const Neighbour>, lanes> neighbours_;
    arma::mat noises_;
    arma::mat whitening_;
    const double* factor_ = nullptr;
};

} // namespace mercer::detail::gp
