#pragma once

#include "vectors/spectral.hpp"

#include <mercer/detail/kernel/program.hpp>

/// Every kernel and rule that has a name in the text form, in the order that help lists them.
// clang-format off
#define MERCER_FOR_EACH_KERNEL(ROW) \
    ROW(formula) \
    ROW(linear) \
    ROW(polynomial) \
    ROW(rbf) \
    ROW(sigmoid) \
    ROW(laplacian) \
    ROW(matern) \
    ROW(rational_quadratic) \
    ROW(periodic) \
    ROW(cosine) \
    ROW(chi2) \
    ROW(additive_chi2) \
    ROW(histogram_intersection) \
    ROW(tanimoto) \
    ROW(ruzicka) \
    ROW(bilinear) \
    ROW(constant) \
    ROW(spectrum) \
    ROW(words) \
    ROW(weighted_degree) \
    ROW(subsequence) \
    ROW(weisfeiler_lehman) \
    ROW(wl_assignment) \
    ROW(shortest_path) \
    ROW(global_alignment) \
    ROW(precomputed) \
    ROW(custom) \
    ROW(exp) \
    ROW(normalize) \
    ROW(length_scales) \
    ROW(projected) \
    ROW(warped) \
    ROW(standardize) \
    ROW(minmax) \
    ROW(on) \
    ROW(part) \
    ROW(conformal) \
    ROW(mapped) \
    ROW(fourier)
// clang-format on

/// Each type is made on first use, so that kernels can be built during static initialization.
namespace mercer::detail::types {

#define MERCER_DECLARE_KERNEL(name) const KernelType& name();
MERCER_FOR_EACH_KERNEL(MERCER_DECLARE_KERNEL)
#undef MERCER_DECLARE_KERNEL

} // namespace mercer::detail::types
