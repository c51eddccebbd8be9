#pragma once

#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail {

/// A symmetric tridiagonal matrix.
struct Tridiagonal {
    arma::vec diagonal;
    arma::vec beside; ///< Entry i lies between rows i and i + 1; the last is 0.
};

/// The eigenpairs, in no order, by Cuppen's divide and conquer. The entries should be near 1.
Eigenpairs divide_and_conquer(Tridiagonal t, const Run& run);

} // namespace mercer::detail
