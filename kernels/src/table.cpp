#include "types.hpp"

#include <mercer/detail/kernel_table.hpp>

#include <array>

namespace mercer::detail {

std::span<const KernelType* const> kernel_table() {
    static const std::array table = {
        &types::linear(),
        &types::polynomial(),
        &types::rbf(),
        &types::sigmoid(),
        &types::laplacian(),
        &types::matern(),
        &types::rational_quadratic(),
        &types::periodic(),
        &types::cosine(),
        &types::chi2(),
        &types::additive_chi2(),
        &types::histogram_intersection(),
        &types::tanimoto(),
        &types::bilinear(),
        &types::constant(),
        &types::spectrum(),
        &types::weighted_degree(),
        &types::precomputed(),
        &types::custom(),
        &types::exp(),
        &types::normalize(),
        &types::length_scales(),
        &types::standardize(),
        &types::minmax(),
        &types::on(),
        &types::part(),
        &types::conformal(),
        &types::mapped(),
        &types::fourier(),
    };
    return table;
}

} // namespace mercer::detail
