#pragma once

#include "supervision.hpp"

#include <mercer/algorithms/gp.hpp>
#include <mercer/detail/dense/dense.hpp>

/// With A = K + σ²·diag(shares), r = y − b and α = A⁻¹r, the log likelihood of each of T targets is
/// −½·rᵀα − ½·log det A − (n/2)·log 2π. Its gradient is Σ W ∘ ∂A for W = ½(ααᵀ − T·A⁻¹).
namespace mercer::detail::gp {

/// Each row costs the cube of this, so far more would never finish.
inline constexpr Index most_neighbours = 5000;

/// The observations of positive weight, and what is assumed of them.
struct Data {
    /// Throws DataError unless the Gram has the kernel's own values, or has landmarks.
    Data(const Gram& gram, const arma::mat& targets, const Weights& weights, bool intercept,
         Likelihood law = Likelihood::gaussian);

    Index size() const { return std::ssize(rows); }
    Data subset(Indices positions) const;
    /// Each target's mean square about its prior mean. Throws DataError if one is out of range. For
    /// classes and counts it is a guess at that of f.
    arma::rowvec variances() const;
    /// Divides each target by its factor over the first's.
    void rescale(const arma::rowvec& factors);
    /// Gives every target that varies the spread of the first, so that they can share a kernel.
    void equalise_targets();
    /// The log likelihood of the targets as they were given, from that of `y`.
    double in_given_units(double value) const {
        return value - static_cast<double>(size()) * arma::accu(arma::log(scales));
    }
    Samples own_samples() const {
        return size() == all.size() && std::ranges::is_sorted(rows) ? all : all.subset(rows);
    }

    Samples all;
    Indices rows;      ///< Among `all`.
    Indices landmarks; ///< Likewise; empty for an exact process.
    arma::vec shares;  ///< 1/w
    bool has_intercept;
    /// Whether the exact likelihood is taken at the likeliest multiple of all of A.
    bool has_free_amplitude = false;
    arma::rowvec base;   ///< What is taken off the targets, so that a constant one is exactly 0.
    arma::rowvec scales; ///< What they are then divided by. The first is 1.
    arma::mat y;
    Index neighbours = 0; ///< Above 0 for Vecchia's approximation.

    Likelihood likelihood;
    // The rest are for classes and counts.
    arma::rowvec prior_means = {}; ///< Of f; empty for 0.
    arma::vec nuggets = {};        ///< Added to the diagonal of an exact K, unless this is empty.
    arma::mat first_modes = {};    ///< Where Newton's method starts, unless this is empty.
    /// Newton's method ends once its step's squared length, as W measures it, is under this.
    double mode_tolerance = 1e-10;
};

struct Hyperparameters {
    Kernel kernel;
    double noise;
};

/// The likelihood at some hyperparameters, with the fit that computing it gives.
struct Evaluation {
    double value = 0;
    double standard_error = 0;
    arma::rowvec squares = {};     ///< rᵀA⁻¹r for each target.
    arma::vec gradient = {};       ///< In the kernel's parameters, and then in the noise.
    arma::vec noise_gradient = {}; ///< In each sample's noise; not at low rank.
    /// The weighted sum of the squared leave-one-out errors, if an exact gradient gave it.
    std::optional<double> leave_one_out_error = {};

    arma::mat coefficients = {}; ///< On the rows, or on the landmarks; none from neighbours.
    arma::rowvec intercepts = {};
    double jitter = 0;
    bool is_solved = true;
    std::string method = {};
    arma::mat lower = {}; ///< With `precision`, the arguments of `landmark_posterior`.
    arma::mat precision = {};
    arma::mat noises = {};                     ///< 1/W, for each target of classes or counts.
    arma::mat modes = {};                      ///< Likewise, f at the rows.
    double intercept_precision = 0;            ///< 1ᵀA⁻¹1, from neighbours.
    std::optional<double> variance_power = {}; ///< As `with_exact_means` gives it.
};

/// One way to compute the marginal likelihood of some Data, which must outlive it.
class Inference {
public:
    virtual ~Inference() = default;
    /// `wanted` flags the kernel's parameters. Without it there is no gradient, and the fit is
    /// final.
    virtual Evaluation evaluate(const Hyperparameters& hyperparameters,
                                const std::vector<bool>* wanted) = 0;
};

/// The one that suits the data and the run's memory.
std::unique_ptr<Inference> make_inference(const Data& data, const Run& run);
std::unique_ptr<Inference> make_exact_inference(const Data& data, const Run& run);
std::unique_ptr<Inference> make_iterative_inference(const Data& data, const Run& run);
std::unique_ptr<Inference> make_sparse_inference(const Data& data, const Run& run);
std::unique_ptr<Inference> make_vecchia_inference(const Data& data, const Run& run);
/// For counts, or targets that are each 0 or 1. They ignore the noise.
std::unique_ptr<Inference> make_laplace_inference(const Data& data, const Run& run);
std::unique_ptr<Inference> make_sparse_laplace_inference(const Data& data, const Run& run);

/// Sets the coefficients, the intercepts and all of the value but the determinant's part, from
/// A⁻¹·(y, 1).
void take_solution(const Data& data, const arma::mat& solved, Evaluation& result);

/// Throws the DataError for an indefinite kernel.
[[noreturn]] void refuse_covariance(std::string_view finding = "the Gram matrix is indefinite");

} // namespace mercer::detail::gp
