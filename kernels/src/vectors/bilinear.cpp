#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/detail/blas.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/vectors.hpp>

#include <armadillo>

namespace mercer {

namespace detail {

namespace {

/// R, with B = RᵀR. Throws OptionError unless B is symmetric and positive semidefinite.
arma::mat square_root(const KernelNode& k) {
    const auto& rows = k.get<std::vector<Numbers>>("matrix");
    arma::mat b(rows.size(), rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        b.row(i) = arma::rowvec(rows[i]);
    }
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

Samples transform(const Samples& samples, const arma::mat& root, const Run& run) {
    const auto width = static_cast<Index>(root.n_cols);
    require_per_feature("rows in the bilinear kernel's matrix", width, samples);
    const Vectors x(samples);
    arma::mat images(width, x.size(), arma::fill::zeros);
    for (Index i = 0; i < x.size(); ++i) {
        run.check();
        x[i].for_each([&](Index j, double value) { images.col(i) += value * root.col(j); });
    }
    return Samples::columns(std::move(images));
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
                const auto root = std::make_shared<const arma::mat>(square_root(k));
                const auto map = [root](const Samples& s, const Run& run) {
                    return transform(s, *root, run);
                };
                const auto pullback = [root](const MapSlopes& slopes) {
                    for (std::size_t j = 0; j < slopes.sample.size(); ++j) {
                        slopes.sample[j] +=
                            simd::dot(slopes.image, {root->colptr(j), root->n_rows});
                    }
                };
                return x.mapped(format_call(k), map, pullback).dot();
            },
        .check = [](const KernelNode& k) { square_root(k); },
    };
    return type;
}

} // namespace detail

Kernel bilinear(const arma::mat& matrix) {
    std::vector<detail::Numbers> rows;
    for (arma::uword i = 0; i < matrix.n_rows; ++i) {
        rows.push_back(arma::conv_to<detail::Numbers>::from(matrix.row(i)));
    }
    return make_kernel(detail::types::bilinear(), {rows});
}

} // namespace mercer
