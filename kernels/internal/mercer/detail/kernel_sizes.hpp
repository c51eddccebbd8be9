#pragma once

#include <mercer/detail/indices.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>

/// What learning needs to know of a kernel's parameters. Positions are in `flat_parameters`.
namespace mercer::detail {

/// A kernel in which each term of a sum has a multiple in front.
struct WeightedTerms {
    Kernel kernel;
    Indices multiples = {}; ///< One for each term.
    Indices added = {};     ///< Those of them that are new, and 1.
    /// For each parameter, the term that it belongs to, from 0; or −1 if several share it.
    Indices term_of = {};
};
WeightedTerms weigh_terms(const Kernel& kernel);

struct ParameterSize {
    Unit unit = Unit::none;
    /// The value that suits the samples; for a parameter that is not a width, its own.
    double typical = 0;
    /// For the only width under a `length_scales`: the scales, which can do all that it does.
    Indices scales = {};
    /// Whether it scales a constant feature in a distance. Nothing can be learned of it, and its
    /// typical value switches the feature off.
    bool is_idle = false;
    /// For a period along one feature: the samples' values of it.
    std::vector<double> coordinates = {};
    /// For one that is learned as it is, and not in its logarithm: the size of a typical change.
    double step = 0;
};
/// For each parameter of a resolved kernel. A width under length scales suits them as they are.
std::vector<ParameterSize> measure_parameters(const Kernel& kernel, const Samples& samples,
                                              const Run& run);

/// For each feature: its standard deviation over the length at which the kernel varies along it, or
/// over the shortest, if there are several. `learned` flags the parameters, or is empty. The result
/// is empty unless one of those is a single feature's length, since a shared one ranks nothing.
std::vector<double> measure_relevance(const Kernel& kernel, const Samples& samples,
                                      const std::vector<bool>& learned, const Run& run);

/// The kernel to learn if the user names none.
Kernel default_learned_kernel(Index features);

} // namespace mercer::detail
