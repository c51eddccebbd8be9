#pragma once

#include <armadillo>

#include <optional>

namespace mercer::detail::gp {

/// The period at the peak of the periodogram of y, less a cubic trend in x; or the longer one of
/// which that is a harmonic. The positions may be uneven and in any order. Nothing if there are too
/// few to show a cycle twice.
std::optional<double> strongest_period(const arma::vec& x, const arma::vec& y);

} // namespace mercer::detail::gp
