#pragma once

#include "gp/neighbours/conditionals.hpp"

#include <mercer/detail/gram/expansion_data.hpp>

#include <mutex>

namespace mercer::detail::gp {

/// A Gaussian process that answers for each sample from its nearest observations alone. The
/// intercept and its variance come from them all. Its calls may be concurrent.
class LocalPosterior final : public LocalFunctions {
public:
    struct Fit {
        Kernel kernel;
        Samples samples;
        arma::vec noises;
        arma::mat targets;
        arma::rowvec intercepts;
        double intercept_variance; ///< 0 if there is no intercept.
        Index neighbours;
        /// A variance's part of the prior's is raised to this power. Above 1, it stands for what
        /// the further observations explain.
        double power = 1;
    };
    explicit LocalPosterior(Fit fit);

    arma::mat evaluate(const Samples& x, const Run& run) const override;
    arma::mat gradient(const Samples& x, const Run& run) const override;
    arma::vec variances(const Samples& x, const Run& run) const;
    arma::mat variance_gradients(const Samples& x, const Run& run) const;
    arma::mat covariance(const Samples& x, const Run& run) const;

    /// `evaluate` and `variances` in an exported model, which compares a sample with every
    /// observation to find its neighbours.
    struct Tensors {
        onnx::Tensor means, variances;
    };
    Tensors in_onnx(const onnx::Rows& x, const Run& run) const;

    /// What the other observations say of some of them.
    struct LeftOut {
        arma::mat residuals;
        arma::vec variances; ///< Of f + b.
    };
    LeftOut leave_out(const Indices& rows, const Run& run) const;
    double prior_variance(const Run& run) const;

private:
    struct Lookup;
    /// Some weights for each sample, on the observations that are near any of them.
    struct Weights {
        Indices rows;
        arma::mat values;
    };
    using GroupUser = std::function<void(Index first, const Conditionals& group)>;

    /// Made by the first call.
    const Lookup& lookup(const Run& run) const;
    /// Conditions each sample, several at a time and concurrently. If `own_rows` is given, each is
    /// that observation, and is kept from itself.
    void for_each_group(const Samples& x, IndexSpan own_rows, const Run& run,
                        const GroupUser& use) const;
    /// With a row for each lane in use.
    arma::mat means(const Conditionals& group) const;
    /// Likewise; before the `power`.
    arma::vec local_variances(const Conditionals& group, double prior) const;
    /// What the `power` multiplies those by.
    arma::vec reductions(const arma::vec& variances, double prior) const;
    Weights weights_for(const Samples& x, const Run& run,
                        const std::function<arma::mat(const Conditionals&)>& of_group) const;
    /// The gradient in x of each sample's sum of such weights times the kernel.
    arma::mat slopes_of(const Samples& x, const Run& run,
                        const std::function<arma::mat(const Conditionals&)>& of_group) const;

    Fit fit_;
    mutable std::mutex guard_;
    mutable std::shared_ptr<const Lookup> lookup_;
};

} // namespace mercer::detail::gp
