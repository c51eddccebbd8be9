#pragma once

#include "gp/inference/inference.hpp"

/// Laplace's approximation (Rasmussen and Williams, sections 3.4 and 5.5.1). With W the curvature
/// of −log p(y|f) at the posterior's mode, it is the Gaussian process with the noises 1/W, and
///
///     log q = log p(y|f) − ½·fᵀK⁻¹f − ½·log det(I + W^½·K·W^½).
namespace mercer::detail::gp {

/// A function at the rows: f = K·α + b.
struct Latent {
    arma::vec alpha;
    arma::vec f;
    double intercept;
};

/// The Gaussian observations whose likelihood has the slope and the curvature of p(y|f) at some f.
struct PseudoObservations {
    arma::vec targets;
    arma::vec curvatures;      ///< W
    arma::vec curvature_rates; ///< The derivative of log W in f.
};

/// The posterior mean under such observations, which is one step of Newton's method.
using Smoother = std::function<Latent(const PseudoObservations&)>;

struct Mode {
    Latent latent;
    PseudoObservations seen; ///< Those that the Smoother was last given.
    double value;            ///< log p(y|f) − ½·fᵀK⁻¹f
    bool is_found;

    /// The mode moves with the kernel, and log q with the mode. This is the slope of log q in f,
    /// over W, from each row's W times its posterior variance.
    arma::vec pull(const arma::vec& leverages) const {
        return -leverages % seen.curvature_rates / seen.curvatures / 2;
    }
};

/// Finds one target's mode at a time. Each search starts from that target's last one, which is
/// mostly a step or two away.
class ModeFinder {
public:
    explicit ModeFinder(const Data& data);

    /// `again`, if it is given, is far quicker, but takes only the curvatures that `smooth` last
    /// had.
    Mode find(arma::uword target, const Smoother& smooth, const Smoother& again = {});
    /// Writes the mode to the target's columns of `result`, and adds its value.
    void record(arma::uword target, const Mode& mode, Evaluation& result) const;

private:
    const Data& data_;
    arma::mat modes_;
};

} // namespace mercer::detail::gp
