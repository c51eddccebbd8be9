#pragma once

#include <mercer/algorithms/gp.hpp>
#include <mercer/algorithms/logistic.hpp>
#include <mercer/algorithms/ridge.hpp>
#include <mercer/algorithms/svc.hpp>
#include <mercer/algorithms/svr.hpp>
#include <mercer/algorithms/validation.hpp>

#include <any>
#include <map>

namespace mercer {

namespace detail {
class LearnerNode;

/// The inside of a GridPoint.
struct AxisValues {
    std::map<std::string, double> values;
    std::function<void(const std::string&)> on_read; ///< Is told each name that is asked for.
};
} // namespace detail

/// The values of a grid's axes at one of its points, except those of the kernel's parameters.
class GridPoint final {
public:
    /// For calling a learner yourself, as in `{{"c", 10}}`.
    GridPoint(std::initializer_list<std::pair<const std::string, double>> values)
        : impl_{values, {}} {}

    /// Throws OptionError if the grid has no such axis.
    double at(const std::string& name) const;
    /// The same.
    double operator[](const std::string& name) const { return at(name); }
    /// The same for a literal, which would otherwise be taken for an index.
    double operator[](const char* name) const { return at(name); }
    /// `otherwise` if the grid has no such axis.
    double value_or(const std::string& name, double otherwise) const;

private:
    friend detail::Access;
    explicit GridPoint(detail::AxisValues impl) : impl_(std::move(impl)) {}

    detail::AxisValues impl_;
};

namespace detail {

template <typename Fit, typename Y>
concept Fits = std::is_invocable_r_v<Model, const Fit&, const Gram&, const Y&, const GridPoint&> ||
               std::is_invocable_r_v<Model, const Fit&, const Gram&, const Y&, const GridPoint&,
                                     const Control&>;

template <typename Fit, typename Y>
Model call_fit(const Fit& fit, const Gram& gram, const Y& y, const GridPoint& point,
               const Control& control) {
    if constexpr (std::is_invocable_v<const Fit&, const Gram&, const Y&, const GridPoint&,
                                      const Control&>) {
        return fit(gram, y, point, control);
    } else {
        return fit(gram, y, point);
    }
}

} // namespace detail

/// A supervised algorithm with its options, as `tune` takes it. Immutable and cheap to copy.
class Learner final {
public:
    /// One of Mercer's, such as `Svc{.c = 10}` or `GaussianProcess{}`.
    template <typename Options>
        requires requires(const Options& options) { detail::row_of(options); }
    Learner(const Options& options) : Learner(detail::row_of(options), options) {}

    /// Your own: `Model fit(const Gram&, const Y&, const GridPoint&, const Control&)`, which is
    /// called concurrently. Y is `Labels` for a classifier, `arma::vec` or `std::vector<double>`
    /// for a regressor, or `Targets` for either. The Control has this fit's share of the threads
    /// and memory, and stops with the search; a learner that has no use for it may leave it out.
    template <typename Fit>
        requires detail::Fits<Fit, Targets> || detail::Fits<Fit, Labels> ||
                 detail::Fits<Fit, std::vector<double>>
    Learner(Fit fit)
        : Learner(
              [fit = std::move(fit)](const Gram& gram, const Targets& targets,
                                     const GridPoint& point, const Control& control) {
                  if constexpr (detail::Fits<Fit, Targets>) {
                      return detail::call_fit(fit, gram, targets, point, control);
                  } else if constexpr (detail::Fits<Fit, Labels>) {
                      return detail::call_fit(fit, gram, std::get<Labels>(targets), point, control);
                  } else {
                      return detail::call_fit(fit, gram, std::get<std::vector<double>>(targets),
                                              point, control);
                  }
              },
              takes_labels<Fit>(), takes_quantities<Fit>()) {}

private:
    using Function =
        std::function<Model(const Gram&, const Targets&, const GridPoint&, const Control&)>;

    // A generic callable is asked about Targets alone, since its body may take nothing else.
    template <typename Fit> static constexpr bool takes_labels() {
        if constexpr (detail::Fits<Fit, Targets>) {
            return true;
        } else {
            return detail::Fits<Fit, Labels>;
        }
    }
    template <typename Fit> static constexpr bool takes_quantities() {
        return detail::Fits<Fit, Targets> || !takes_labels<Fit>();
    }

    friend detail::Access;
    explicit Learner(std::shared_ptr<const detail::LearnerNode> impl) : impl_(std::move(impl)) {}
    Learner(const detail::Algorithm& algorithm, std::any options);
    Learner(Function fit, bool takes_labels, bool takes_quantities);

    std::shared_ptr<const detail::LearnerNode> impl_;
};

} // namespace mercer
