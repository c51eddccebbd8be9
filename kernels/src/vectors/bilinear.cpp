#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/detail/dense/blas.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/vectors.hpp>

#include <armadillo>

namespace mercer {

namespace detail {

namespace {

/// R, with B = RᵀR. Throws OptionError unless B is symmetric and positive semidefinite.
arma::mat square_root(const KernelNode& k) {
    const arma::mat b = to_matrix(k.arguments[0]);
    const SerialBlas serial;
    const blas::Turn turn;
    arma::vec values;
    arma::mat vectors;
    arma::eig_sym(values, vectors, arma::mat(b / 2 + b.t() / 2));
    const double tolerance =
        8 * static_cast<double>(b.n_rows) * arma::datum::eps * arma::abs(values).max();
    if (!b.is_symmetric(1e-12)) {
        fail<OptionError>(
            "bilinear: the matrix differs from its transpose by {:.3g}, but must be symmetric",
            arma::abs(b - b.t()).max());
    }
    if (values.min() < -tolerance) {
        fail<OptionError>(
            "bilinear: the matrix has the eigenvalue {:.6g}, but must be positive semidefinite",
            values.min());
    }
    return arma::diagmat(arma::sqrt(arma::clamp(values, 0, arma::datum::inf))) * vectors.t();
}

} // namespace

const KernelType& types::bilinear() {
    static const KernelType type{
        .name = "bilinear",
        .formula = "x.(matrix z), for a positive semidefinite matrix such as [[2, 1], [1, 2]]",
        .parameters = {{"matrix", Rule::matrix}},
        .keeps_units = true,
        .build =
            [](KernelNode& k, const Builder& x) {
                return linear_images(x, square_root(k).t(), "bilinear").dot();
            },
        .check = [](const KernelNode& k) { square_root(k); },
    };
    return type;
}

} // namespace detail

Kernel bilinear(const arma::mat& matrix) {
    return make_kernel(detail::types::bilinear(), {detail::to_argument(matrix)});
}

} // namespace mercer
