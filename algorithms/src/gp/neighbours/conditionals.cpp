#include "gp/neighbours/conditionals.hpp"

#include "gp/inference/inference.hpp"

namespace mercer::detail::gp {

Conditionals::Conditionals(const StationaryKernel& kernel, const Sites& sites,
                           Index most_neighbours)
    : blocks(kernel, most_neighbours + 1), sites_(sites), most_(most_neighbours),
      noises_(lanes, most_ + 1, arma::fill::zeros), whitening_(noises_) {}

Index Conditionals::add(const double* coordinates, double noise,
                        std::span<const Neighbour> neighbours) {
    const Index lane = count_++;
    neighbours_[lane] = neighbours;
    for (Index j = 0; const Neighbour site : neighbours) {
        blocks.place(lane, j, sites_.coordinates.colptr(site));
        noises_.at(lane, j++) = sites_.noises[site];
    }
    blocks.place(lane, most_, coordinates);
    noises_.at(lane, most_) = noise;
    return lane;
}

void Conditionals::solve() {
    double* const matrices = blocks.evaluate();
    for (Index j = 0; j <= most_; ++j) {
        double* const diagonal = matrices + simd::packed_place(j, j);
        std::transform(diagonal, diagonal + lanes, noises_.colptr(j), diagonal, std::plus());
    }
    // A place that holds no observation gets a row and a column of the identity.
    for (Index lane = 0; lane < lanes; ++lane) {
        const bool is_used = lane < count_;
        for (Index j = is_used ? std::ssize(neighbours_[lane]) : 0; j < most_ + (is_used ? 0 : 1);
             ++j) {
            for (Index k = 0; k <= most_; ++k) {
                matrices[simd::packed_place(std::max(j, k), std::min(j, k)) + lane] =
                    j == k ? 1 : 0;
            }
        }
    }
    simd::factor_systems(matrices, most_ + 1);
    factor_ = matrices;
    whitening_.zeros();
    whitening_.col(most_).head(count_).ones();
    simd::back_substitute_systems(factor_, most_ + 1, whitening_.memptr());
    if (!whitening_.col(most_).is_finite()) {
        refuse_covariance();
    }
}

arma::mat Conditionals::weights() const {
    arma::mat result(arma::size(whitening_), arma::fill::zeros);
    for (Index lane = 0; lane < count_; ++lane) {
        result.row(lane) = whitening_.row(lane) / -precision_root(lane);
    }
    result.col(most_).zeros();
    return result;
}

arma::mat Conditionals::divided(arma::mat values) const {
    simd::forward_substitute_systems(factor_, most_, values.memptr());
    simd::back_substitute_systems(factor_, most_, values.memptr());
    values.col(most_).zeros();
    return values;
}

} // namespace mercer::detail::gp
