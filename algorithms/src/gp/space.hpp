#pragma once

#include "gp/inference/inference.hpp"

#include <mercer/algorithms/gp.hpp>
#include <mercer/detail/kernel_sizes.hpp>

#include <set>

namespace mercer::detail::gp {

/// The typical noise, as a part of the targets' variance.
inline constexpr double typical_noise_share = 0.1;

bool is_all_fixed(const GaussianProcess& options);

/// Points to try, in groups that have the same lengths.
using Scan = std::vector<std::vector<arma::vec>>;

/// The parameters that are learned. A point has the logarithm of each one's ratio to its typical
/// value, which comes from the data, so the search does not depend on the units of x or y. For one
/// that may change its sign, it has the difference instead, in typical steps.
class ParameterSpace {
public:
    /// Throws OptionError for an unknown path, or a bound that excludes a value that is given.
    ParameterSpace(const Kernel& kernel, const Data& data, const GaussianProcess& options,
                   const Run& run);

    Index size() const { return static_cast<Index>(free_.n_elem); }
    const arma::vec& lower() const { return lower_; }
    const arma::vec& upper() const { return upper_; }
    /// The values that the user gave.
    const arma::vec& given() const { return given_; }
    arma::vec typical() const { return clamped(arma::zeros(size())); }
    /// The typical values with shorter and shorter lengths, each with more noise and with less. A
    /// user's parameter of unknown unit is tried both smaller and larger.
    Scan scan() const;
    /// For a sum of terms that has settled at `point`: the same with one term's lengths shorter and
    /// shorter, and with that term in place of most of the noise.
    Scan scan_for_detail(const arma::vec& point) const;

    // Positions in a point. The noise comes last.
    bool learns_noise() const { return size() > 0 && free_.back() + 1 == typical_.n_elem; }
    /// Those of the terms' multiples.
    const arma::uvec& multiples() const { return multiples_; }
    /// Each width alone, and the scales of the features together.
    const std::vector<Indices>& length_groups() const { return length_groups_; }
    /// The power of a length that each parameter is; 0 if it is none.
    const arma::vec& length_powers() const { return length_powers_; }

    /// Whether the noise is far below the typical, and its bounds allow more.
    bool has_slight_noise(const arma::vec& point) const;
    arma::vec with_more_noise(arma::vec point) const;

    /// Whether the kernel and the noise can be multiplied by one factor.
    bool has_free_variance() const;
    /// The factor nearest to `wanted` that they can have.
    double nearest_factor(const arma::vec& point, double wanted) const;
    arma::vec multiplied(const arma::vec& point, double factor) const;
    /// Whether the noise is learned, and takes most of the targets' variance at a point.
    bool explains_little(const arma::vec& point) const;
    arma::vec random_point(Generator& random) const;
    /// A point near `point` at which nothing is so nearly switched off that it has no slope to
    /// come back by. More samples may show that it matters.
    arma::vec reopened(const arma::vec& point) const;

    Hyperparameters at(const arma::vec& point) const;
    /// Flags the kernel's free parameters.
    const std::vector<bool>& wanted() const { return wanted_; }
    /// The gradient at a point, from that in the parameters.
    arma::vec gradient(const arma::vec& point, const Evaluation& found) const;
    /// A warning that names the parameters that lie on their bounds, if any do.
    std::optional<std::string> bound_warning(const arma::vec& point) const;
    /// The hyperparameters at a point, with the kernel and the noise divided by `divisor`.
    Hyperparameters divided(const arma::vec& point, double divisor) const;

private:
    /// Positions in the list of the kernel's parameters, after which the noise comes. A path is
    /// that of the `given` kernel if it has one, since new multiples renumber the others.
    Indices find(const Kernel& given, const std::string& path) const;
    Kernel kernel_of(const arma::vec& values) const {
        return with_parameters(terms_.kernel, {values.memptr(), values.n_elem - 1});
    }
    arma::vec values_at(const arma::vec& point) const;
    arma::vec point_of(const arma::vec& values) const;
    /// The positions in a point of the user's own parameters whose unit is unknown.
    Indices declared_shapes() const;
    /// Narrows the bounds of those, unless they are `bounded` by the user, to where the kernel is
    /// valid.
    void keep_valid(const std::set<Index>& bounded, const Samples& x, const Run& run);
    arma::vec clamped(const arma::vec& point) const {
        return arma::max(lower_, arma::min(upper_, point));
    }
    /// Gives each of `multiples` the value at which its term has an equal share of `variance`.
    void share_variance(arma::vec& values, const Indices& multiples, double variance,
                        const Samples& x, const Run& run) const;
    /// Gives the first period that the user left alone the value that the targets show.
    void find_period(const std::vector<ParameterSize>& sizes, const arma::vec& targets);
    /// Gives each scale that follows another that one's value.
    void tie(arma::vec& values) const;
    void index_parameters();
    /// Those of `length_powers` that shrink in a scan. A dot product's γ is no width.
    arma::vec width_powers() const;
    /// The position among `terms_.multiples` of the term that a free parameter belongs to.
    Index term_of(Index position) const { return terms_.term_of[free_[position]]; }
    void set_bounds(const Kernel& kernel, const GaussianProcess& options, const arma::vec& start);

    WeightedTerms terms_;
    std::vector<std::string> paths_;
    std::vector<ParameterFacts> facts_; ///< Of the kernel's parameters.
    std::vector<Unit> units_;
    std::vector<bool> wanted_;
    arma::vec typical_; ///< Of every parameter; of one that is not free, its value.
    arma::vec steps_;   ///< Of every parameter; 0 unless it is learned as it is.
    arma::uvec free_;
    Indices followers_; ///< The scales that are learned as one with an earlier scale.
    arma::uvec multiples_;
    std::vector<Indices> length_groups_;
    arma::vec length_powers_;
    arma::vec lower_, upper_, given_;
};

} // namespace mercer::detail::gp
