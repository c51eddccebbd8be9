// Conjugate gradients on the variables of a Block that are strictly inside their bounds. A variable
// that reaches a bound stays there, and the iteration restarts on the rest.

#include "solvers/qp/block.hpp"

#include <algorithm>
#include <cmath>

namespace mercer::detail::qp {

void Block::solve_free_variables() {
    std::vector<std::int32_t> free;
    for (Index slot = 0; slot < size_; ++slot) {
        if (beta_[slot] > lower_[slot] && beta_[slot] < upper_[slot]) {
            fetch(slot);
            free.push_back(static_cast<std::int32_t>(slot));
        }
    }
    // Takes out each group's mean, so that a move along `vector` keeps the groups' sums.
    const auto project = [&](std::vector<double>& vector) {
        const auto split = std::ranges::lower_bound(free, ranges_.back().first) - free.begin();
        for (const auto part : {std::span(vector).first(split), std::span(vector).subspan(split)}) {
            const double sum = std::reduce(part.begin(), part.end());
            for (double& entry : part) {
                entry -= sum / static_cast<double>(part.size());
            }
        }
    };

    std::vector<double> gradient(stride_);
    for (Index slot = 0; slot < stride_; ++slot) {
        gradient[slot] = scores().get(slot);
    }
    std::vector<double> direction;
    std::vector<double> residual;
    std::vector<double> product(stride_);
    double previous = infinity;
    for (Index budget = 64 * stride_; budget > 0 && free.size() >= 2;
         budget -= std::ssize(free) + 8) {
        residual.clear();
        for (const std::int32_t slot : free) {
            residual.push_back(gradient[slot]);
        }
        project(residual);
        const double squared = simd::dot(residual, residual);
        direction.resize(free.size());
        for (std::size_t k = 0; k < free.size(); ++k) {
            direction[k] = residual[k] + squared / previous * direction[k];
        }
        project(direction);
        previous = squared;

        std::ranges::fill(product, 0.0);
        simd::accumulate(matrix(), stride_, free, direction, product);
        double curvature = 0;
        double longest = infinity;
        std::size_t blocker = 0;
        for (std::size_t k = 0; k < free.size(); ++k) {
            curvature += direction[k] * product[free[k]];
            const double room = (direction[k] > 0 ? upper_ : lower_)[free[k]] - beta_[free[k]];
            if (direction[k] != 0 && room / direction[k] < longest) {
                longest = room / direction[k];
                blocker = k;
            }
        }
        const double slope = simd::dot(residual, direction);
        const double length = curvature > 0 ? std::min(slope / curvature, longest) : longest;
        if (!(slope > 0) || !std::isfinite(length) || squared < 1e-30) {
            break;
        }

        for (std::size_t k = 0; k < free.size(); ++k) {
            const Index slot = free[k];
            set_beta(slot,
                     std::clamp(beta_[slot] + length * direction[k], lower_[slot], upper_[slot]));
        }
        for (Index slot = 0; slot < stride_; ++slot) {
            gradient[slot] -= length * product[slot];
        }
        if (length == longest) {
            set_beta(free[blocker], (direction[blocker] > 0 ? upper_ : lower_)[free[blocker]]);
            free.erase(free.begin() + static_cast<Index>(blocker));
            previous = infinity;
        }
    }
    for (Index slot = 0; slot < stride_; ++slot) {
        scores().set(slot, gradient[slot]);
    }
}

} // namespace mercer::detail::qp
