#pragma once

#include "auto/layout.hpp"

#include <mercer/detail/onnx/functions.hpp>

namespace mercer::detail::automatic {

/// What is known of some rows' errors before they are seen.
struct ErrorClues {
    arma::vec fitted;    ///< The function's values, in the transformed target's units.
    arma::vec variances; ///< Of a new observation, by the Gaussian process.
    arma::mat features;  ///< The rows' values of `ErrorSpread::positions`.

    ErrorClues subset(const arma::uvec& rows) const {
        return {fitted(rows), variances(rows), features.rows(rows)};
    }
};

/// The law of a new observation about the fitted function, as held-out errors show it. Its shape is
/// theirs. The logarithm of its size is linear in that of the process's deviation, quadratic in the
/// fitted value, and has a term in each feature if those errors favour it.
struct ErrorSpread {
    Indices positions = {}; ///< Of the features that it may depend on.
    /// The middle and the spread of the fitted value, and then of each feature.
    std::vector<double> centres = {};
    std::vector<double> scales = {};
    /// Empty if no errors were seen. The size is then the process's own deviation.
    std::vector<double> weights = {};
    std::vector<double> standard_errors = {}; ///< Sorted, with a mean square of 1.
    double typical_log_variance = 0;

    static Indices positions_in(const FeatureLayout& layout);
    static ErrorSpread fit(Indices positions, const ErrorClues& clues, const arma::vec& errors);

    arma::vec deviations(const ErrorClues& clues) const;
    /// The same in an exported model. `features` has all the rows' features.
    onnx::Tensor deviations_in_onnx(const onnx::Tensor& fitted, const onnx::Tensor& variances,
                                    const onnx::Tensor& features) const;
    /// The error, in deviations, that errors fall under with that probability.
    double quantile(double probability) const;
    bool is_consistent() const;

    static void fields(auto& self, auto& field) {
        field("spread.features", self.positions);
        field("spread.centres", self.centres);
        field("spread.scales", self.scales);
        field("spread.weights", self.weights);
        field("spread.errors", self.standard_errors);
        field("spread.log_variance", self.typical_log_variance);
    }

private:
    /// The terms of the logarithm of the size, with a row for each of the clues.
    arma::mat design(const ErrorClues& clues) const;
};

} // namespace mercer::detail::automatic
