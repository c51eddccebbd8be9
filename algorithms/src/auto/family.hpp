#pragma once

#include "auto/layout.hpp"
#include "gp/inference/inference.hpp"

namespace mercer::detail::automatic {

/// The kernels among which the automatic model chooses, on squashed samples. Each is a sum of
///
/// - a rough term, exp(−‖s∘(r(x) − r(z))‖₁) on the ranked numbers, which behaves like a forest;
/// - a smooth term, Matérn 3⁄2;
/// - a linear term, which carries trends and additive effects;
/// - and two terms on the words of each text.
///
/// A point's coordinates are independent under the prior. The logarithm of each scale is a sum of
/// them: one for the term, one for the column, one for both, and one for a category's value. For
/// classes, the slope of each ranking r is learned too, so that it can steepen at a threshold.
class KernelFamily {
public:
    /// The kernels use only the `active` features, which are places among the layout's. A point
    /// means the same whichever those are.
    KernelFamily(const FeatureLayout& layout, Indices active, bool is_for_classes);

    Index size() const { return size_; }
    /// The prior's deviation in each coordinate. Its mean is 0.
    arma::vec prior_deviations() const;

    gp::Hyperparameters at(const arma::vec& point) const;
    /// Flags those of the kernel's parameters that move with the point.
    std::vector<bool> wanted() const;
    /// The gradient at a point, from that in the kernel's parameters and the noise.
    arma::vec gradient(const arma::vec& point, const arma::vec& in_parameters) const;

    /// For each active feature: about how steeply the kernel's functions vary along it.
    arma::vec steepness(const arma::vec& point) const;

private:
    enum Term : Index { rough, smooth, straight, terms };
    /// A quantity that is `base`·exp(Σ weight·coordinate).
    struct LogLinear {
        double base;
        std::vector<std::pair<Index, double>> weights = {};

        double at(const arma::vec& point) const;
        /// Adds `slope`, which is in the quantity's logarithm, to the gradient.
        void pull_back(double slope, arma::vec& gradient) const;
    };
    /// One of the kernel's lists or numbers, and what each of its entries is.
    struct Learned {
        std::string path;
        std::vector<LogLinear> entries;
        Indices positions = {}; ///< Among the kernel's parameters.
    };

    Index add_coordinates(Index count) { return std::exchange(size_, size_ + count); }
    LogLinear scale_of(Term term, Index place) const;
    /// The length that an indicator is divided by, or any feature outside the rough term.
    LogLinear length_of(Term term, Index place) const;
    /// The rises of a number's curve in the rough term, from each knot to the next.
    std::vector<LogLinear> rises_of(Index place) const;
    /// The kernel at the point 0. It lists `learned_` as it goes.
    Kernel build();
    Kernel with_multiple(const Kernel& kernel, LogLinear multiple);
    Kernel with_lengths(const Kernel& kernel, Term term, const Indices& places);

    const FeatureLayout& layout_;
    Indices active_;
    bool is_for_classes_;
    Index size_ = 0;
    /// Where each kind of coordinate starts.
    Index term_scales_, multiples_, noise_, columns_, term_columns_, values_, slopes_;
    std::vector<Learned> learned_;
    Index multiple_count_ = 0;
    Index length_count_ = 0;
    std::vector<std::vector<LogLinear>> rises_; ///< By active number.
    Indices curve_positions_;
    Kernel kernel_;
    std::vector<double> parameters_; ///< Of `kernel_`.
};

} // namespace mercer::detail::automatic
