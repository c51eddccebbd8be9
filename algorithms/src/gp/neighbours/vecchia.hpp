#pragma once

#include "gp/inference/inference.hpp"
#include "gp/neighbours/conditionals.hpp"

/// Vecchia's approximation. The rows get a seeded random order, and each is conditioned on its
/// nearest earlier ones alone. The likelihood is the product of those conditional densities.
namespace mercer::detail::gp {

class VecchiaInference final : public Inference {
public:
    VecchiaInference(const Data& data, const Run& run);

    Evaluation evaluate(const Hyperparameters& hyperparameters,
                        const std::vector<bool>* wanted) override;

    /// The rows' whitenings form a sparse triangular U, with U·Uᵀ near the inverse of K + noise.
    void keep_factor(const Hyperparameters& hyperparameters);
    /// U·Uᵀ·r
    arma::mat divide(const arma::mat& r) const;

private:
    struct Sums;
    /// Gets solved Conditionals, whose lanes hold the rows from `first` on.
    using GroupUser = std::function<void(Index lane, Index first, Conditionals& group)>;

    /// Makes `sites_`, and finds the neighbours again if they are due. Returns the jitter.
    double locate(const StationaryKernel& kernel, double noise, bool may_search_again);
    void put_in_spatial_order(const arma::mat& points);
    std::span<const Neighbour> neighbours_of(Index row) const;
    /// Returns the sum of the blocks' slopes in the formula's parameters.
    arma::vec for_each_group(const StationaryKernel& kernel, const Run& run,
                             const GroupUser& use) const;
    void add_group(Index first, Conditionals& group, bool with_gradient, Sums& sums) const;
    Sums sum_all(const StationaryKernel& kernel, bool with_gradient) const;

    const Data& data_;
    Index count_; ///< Of neighbours.
    Run run_;
    // All of these are in spatial order, once the first evaluation has found it.
    Indices order_;
    Samples samples_;
    arma::vec shares_;
    arma::mat targets_; ///< With a column for each row.
    Indices ranks_;
    std::vector<Neighbour> neighbours_;
    Sites sites_;
    arma::mat factor_; ///< With each row's whitening in a column.

    arma::vec shape_;      ///< Of the cloud of points in which the neighbours were found.
    arma::vec intercepts_; ///< The last ones.
};

} // namespace mercer::detail::gp
