#pragma once

#include <mercer/detail/gram/gram_node.hpp>

/// Dot products lose their digits on features that are far from 0 or of very different sizes, as
/// dates and prices are. These give a fit another Gram with the same solution, if it needs one.
namespace mercer::detail {

/// For a method that is blind to a shift of feature space: linear terms are measured from the
/// samples' mean.
Gram without_large_offsets(const Gram& gram, const Control& control);

/// What a linear model asks of its Gram.
struct DigitsNeeded {
    bool has_intercept = true;
    double rounding_allowed; ///< The error in the trace of K that its solution can bear.
    /// For a solver that is slowed by wide features: the spread past which a weight's penalty is
    /// too slight to matter, so that the feature may as well be shrunk to it.
    double widest = std::numeric_limits<double>::infinity();
};
/// A linear kernel gets exact features, and any other is centred if there is an intercept.
Gram with_all_digits(const Gram& gram, const DigitsNeeded& needed, const Control& control);

} // namespace mercer::detail
