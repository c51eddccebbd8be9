#pragma once

#include <mercer/algorithms/uncertainty.hpp>
#include <mercer/detail/onnx/functions.hpp>
#include <mercer/detail/run/run.hpp>

/// The law of a new observation, where its latent f is normal with that mean and variance.
namespace mercer::detail::gp {

/// The probability of a yes, for the log-odds f.
double mean_probability(double mean, double variance);
/// The same in an exported model.
onnx::Tensor mean_probability_in_onnx(const onnx::Tensor& means, const onnx::Tensor& variances);
/// With a column for each class, from one function for two classes, or else from one for each.
arma::mat mean_probabilities(arma::mat means, arma::mat variances, const Run& run);

/// Where the counts are all 0, Laplace's approximation has a great variance, and an upper tail that
/// the posterior lacks. A count's mean and deviation take no more of that variance than this.
inline constexpr double most_log_rate_variance = 4;

/// For Poisson counts of the rate exp(f), with a row for each sample and a column for each target.
arma::mat mean_counts(const arma::mat& means, const arma::mat& variances);
Uncertainty count_uncertainty(const arma::mat& means, const arma::mat& variances);

} // namespace mercer::detail::gp
