#pragma once

#include "gp/likelihood.hpp"

#include <mercer/algorithms/gp.hpp>
#include <mercer/detail/kernel_sizes.hpp>

namespace mercer::detail::gp {

/// The parameters that are learned. A point has the logarithm of each one's ratio to its typical
/// value, which comes from the data, so the search does not depend on the units of x or y.
class ParameterSpace {
public:
    /// Throws OptionError for an unknown path, or a bound that excludes the start.
    ParameterSpace(const Kernel& kernel, const Data& data, const GaussianProcess& options,
                   const Run& run);

    Index size() const { return static_cast<Index>(free_.n_elem); }
    const arma::vec& lower() const { return lower_; }
    const arma::vec& upper() const { return upper_; }
    /// The values that the user gave.
    const arma::vec& given() const { return given_; }
    /// The typical values, with every length divided by `divisor`.
    arma::vec typical(double divisor = 1) const;
    /// Whether the noise is learned, and takes most of the targets' variance at a point.
    bool explains_little(const arma::vec& point) const;
    arma::vec random_point(Generator& random) const;
    /// A point near `point` at which nothing is so nearly switched off that it has no slope to
    /// come back by. More samples may show that it matters.
    arma::vec reopened(const arma::vec& point) const;

    Setting at(const arma::vec& point) const;
    /// Flags the kernel's free parameters.
    const std::vector<bool>& wanted() const { return wanted_; }
    /// The gradient at a point, from that in the parameters.
    arma::vec slopes(const arma::vec& point, const Evaluation& found) const {
        return found.slopes(free_) % typical_(free_) % arma::exp(point);
    }
    /// A warning that names the parameters that lie on their bounds, if any do.
    std::optional<std::string> bound_warning(const arma::vec& point) const;
    /// The setting at a point, with the kernel and the noise divided by `divisor`.
    Setting divided(const arma::vec& point, double divisor) const;

private:
    /// Positions in the list of the kernel's parameters, after which the noise comes. A path is
    /// that of the `given` kernel if it has one, since new multiples renumber the others.
    Indices find(const Kernel& given, const std::string& path) const;
    Kernel kernel_of(const arma::vec& values) const {
        return with_parameters(terms_.kernel, {values.memptr(), values.n_elem - 1});
    }
    arma::vec values_at(const arma::vec& point) const;
    arma::vec clamped(const arma::vec& point) const {
        return arma::max(lower_, arma::min(upper_, point));
    }
    /// Gives each of `multiples` the value at which its term has an equal share of `variance`.
    void share_variance(arma::vec& values, const Indices& multiples, double variance,
                        const Samples& x, const Run& run) const;
    void set_bounds(const Kernel& kernel, const GaussianProcess& options, const arma::vec& start);

    WeightedTerms terms_;
    std::vector<std::string> paths_;
    std::vector<Unit> units_;
    std::vector<bool> wanted_;
    arma::vec typical_; ///< Of every parameter; of one that is not free, its value.
    arma::uvec free_;
    arma::vec lower_, upper_, given_;
};

} // namespace mercer::detail::gp
