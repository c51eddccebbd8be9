#pragma once

#include <mercer/gram.hpp>

/// Measures and tests of dependence and of difference. Each takes time in n² for each permutation,
/// and memory linear in n. H is the centring matrix. An indefinite Gram is a DataError for the
/// tests.
namespace mercer {

/// For `hsic` and `mmd`.
struct TestOptions {
    detail::ByName by_name = {};
    /// Drawn from the Control's seed. With 0, only the statistic is computed.
    Index permutations = 999;
};

/// What `hsic` or `mmd` found.
struct PermutationTest {
    double statistic = 0; ///< Near 0 if there is nothing to find.
    /// (1 + the permutations that reach the statistic) / (1 + permutations).
    double p_value = 1;
};

/// trace(KHLH)/n², and a test of whether two views of the same things are independent.
PermutationTest hsic(const Gram& first, const Gram& second, const TestOptions& options = {},
                     const Control& control = {});

/// The unbiased estimate of the squared maximum mean discrepancy between the first `first_size`
/// samples of `pooled` and the rest, at least two each, and a test of whether they share one law.
PermutationTest mmd(const Gram& pooled, Index first_size, const TestOptions& options = {},
                    const Control& control = {});
/// The same for two sets of samples, which together resolve the kernel's parameters.
PermutationTest mmd(const Kernel& kernel, const Samples& x, const Samples& y,
                    const TestOptions& options = {}, const Control& control = {});

/// trace(KHLH)/(‖HKH‖·‖HLH‖) in the Frobenius norm, or 0 if either is constant.
double centred_alignment(const Gram& first, const Gram& second, const Control& control = {});

} // namespace mercer
