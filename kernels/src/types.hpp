#pragma once

#include <mercer/detail/program.hpp>

/// Each type is made on first use, so that kernels can be built during static initialization.
namespace mercer::detail::types {

const KernelType& linear();
const KernelType& polynomial();
const KernelType& rbf();
const KernelType& sigmoid();
const KernelType& laplacian();
const KernelType& matern();
const KernelType& rational_quadratic();
const KernelType& periodic();
const KernelType& cosine();
const KernelType& chi2();
const KernelType& additive_chi2();
const KernelType& histogram_intersection();
const KernelType& tanimoto();
const KernelType& bilinear();
const KernelType& constant();
const KernelType& spectrum();
const KernelType& weighted_degree();
const KernelType& precomputed();
const KernelType& custom();
const KernelType& exp();
const KernelType& normalize();
const KernelType& length_scales();
const KernelType& standardize();
const KernelType& minmax();
const KernelType& fourier();
const KernelType& on();
const KernelType& part();
const KernelType& conformal();
const KernelType& mapped();

} // namespace mercer::detail::types
