#pragma once

#include "gp/space.hpp"

namespace mercer::detail::gp {

/// What keeps learning from a few rows modest. The peak of their likelihood switches features off
/// and explains the noise away by chance, and its intervals are then far too narrow.
///
/// The prior is normal in the logarithms of the lengths, and of the noise's ratio to the kernel's
/// variance. It has its full weight up to 2 rows for each parameter, and fades to none at 10.
class Prior {
public:
    Prior(const ParameterSpace& space, Index rows, bool is_wanted);

    bool has_weight() const { return weight_ > 0; }
    /// The logarithm of its density, but for a constant. Adds its gradient to `gradient`, if given.
    double log_density(const arma::vec& point, arma::vec* gradient = nullptr) const;
    /// What to divide rᵀA⁻¹r by, to estimate the overall variance from that many rows. With that
    /// variance integrated out, a prediction has Student's law, whose variance needs about three
    /// fewer; and each parameter that was fitted has used up a part of one.
    double degrees_of_freedom(Index rows) const;

private:
    const ParameterSpace& space_;
    double weight_;
};

} // namespace mercer::detail::gp
