// The two kinds of Learner.

#include "selection/learner_node.hpp"

#include <mercer/detail/access.hpp>
#include <mercer/detail/require.hpp>

#include <fmt/ranges.h>

namespace mercer {
namespace detail {
namespace {

/// An algorithm's row, and its public struct of options.
class BuiltInLearner final : public LearnerNode {
public:
    BuiltInLearner(const Algorithm& algorithm, std::any options)
        : algorithm_(algorithm), options_(std::move(options)) {
        if (algorithm.targets == TargetKind::none) {
            fail<OptionError>("a search needs an algorithm with targets, which {} does not have",
                              algorithm.name);
        }
    }

    bool takes(TargetKind kind) const override { return kind == algorithm_.targets; }
    bool takes_weights() const override { return algorithm_.takes_weights; }
    bool tunes_kernel() const override { return algorithm_.kernel_learning.has_value(); }

    std::map<Label, double> class_weights() const override {
        std::any copy = options_;
        const auto find = algorithm_.interface.class_weights;
        return find != nullptr ? find(copy) : std::map<Label, double>();
    }

    std::optional<std::vector<std::string>> axis_names() const override {
        std::vector<std::string> names;
        for (const Option& option : algorithm_.options) {
            if (option.is_searchable) {
                names.push_back(option.name);
            }
        }
        return names;
    }

    std::optional<Axis> default_axis(const Targets& targets) const override {
        const auto axis_for = algorithm_.default_axis;
        return axis_for != nullptr ? std::optional(axis_for(targets)) : std::nullopt;
    }

    std::optional<Learner> for_search(const Targets& targets, const std::vector<Axis>& grid,
                                      const std::vector<std::string>& fixed) const override {
        std::any options = options_;
        if (algorithm_.suit_search != nullptr) {
            algorithm_.suit_search(options, targets, fixed);
        }
        for (const Axis& axis : algorithm_.kernel_learning ? grid : std::vector<Axis>()) {
            algorithm_.kernel_learning->hold_fixed(options, axis.name);
        }
        return make_learner(algorithm_, std::move(options));
    }

    std::vector<Model> fit(std::span<const GridPoint> points, const Training& training,
                           const std::optional<Model>& former,
                           const Control& control) const override {
        Problem problem{.weights = training.weights,
                        .gram = [&](Index) { return training.gram; },
                        .warm_start = former};
        if (const auto* labels = std::get_if<Labels>(&training.targets)) {
            problem.labels = *labels;
        } else {
            problem.targets = arma::vec(std::get<std::vector<double>>(training.targets));
        }
        if (training.is_final || algorithm_.fit_trials == nullptr) {
            return {algorithm_.interface.fit(options_at(points[0], training), problem, control)};
        }
        constexpr std::size_t most_together = 8; // each holds a model
        std::vector<std::any> trials;
        for (const GridPoint& point : points.first(std::min(points.size(), most_together))) {
            trials.push_back(options_at(point, training));
        }
        return algorithm_.fit_trials(trials, problem, control);
    }

private:
    std::any options_at(const GridPoint& point, const Training& training) const {
        std::any options = options_;
        for (const auto& axis : Access::pointer(point).values) {
            algorithm_.find_option(axis.first)->set(options, point.at(axis.first));
        }
        // A fold may lack a rare class, whose weight would then be an error.
        if (const auto find = algorithm_.interface.class_weights) {
            const std::vector<Label>& present = std::get<Labels>(training.targets).values();
            std::erase_if(find(options), [&](const auto& entry) {
                return std::ranges::count(present, entry.first) == 0;
            });
        }
        // Calibration is skipped where the score does not need it.
        if (const Option* calibration = algorithm_.find_option("probability");
            calibration != nullptr && (training.needs_probabilities || !training.is_final)) {
            calibration->set(options, training.needs_probabilities ? 1 : 0);
        }
        return options;
    }

    const Algorithm& algorithm_;
    std::any options_;
};

class CallableLearner final : public LearnerNode {
public:
    using Function =
        std::function<Model(const Gram&, const Targets&, const GridPoint&, const Control&)>;

    CallableLearner(Function function, bool takes_labels, bool takes_quantities)
        : function_(std::move(function)), takes_labels_(takes_labels),
          takes_quantities_(takes_quantities) {}

    bool takes(TargetKind kind) const override {
        return kind == TargetKind::classes ? takes_labels_ : takes_quantities_;
    }
    std::vector<Model> fit(std::span<const GridPoint> points, const Training& training,
                           const std::optional<Model>& /*former*/,
                           const Control& control) const override {
        return {function_(training.gram, training.targets, points[0], control)};
    }

private:
    Function function_;
    bool takes_labels_;
    bool takes_quantities_;
};

} // namespace

Learner make_learner(const Algorithm& algorithm, std::any options) {
    return Access::wrap<Learner>(std::shared_ptr<const LearnerNode>(
        std::make_shared<const BuiltInLearner>(algorithm, std::move(options))));
}

} // namespace detail

Learner::Learner(const detail::Algorithm& algorithm, std::any options)
    : Learner(detail::make_learner(algorithm, std::move(options))) {}

Learner::Learner(Function fit, bool takes_labels, bool takes_quantities)
    : impl_(std::make_shared<const detail::CallableLearner>(std::move(fit), takes_labels,
                                                            takes_quantities)) {}

double GridPoint::at(const std::string& name) const {
    if (!impl_.values.contains(name)) {
        detail::fail<OptionError>(
            "the learner asks for '{}', but the grid gives it {}; an axis that names a parameter "
            "of the kernel is the kernel's alone",
            name, impl_.values);
    }
    return value_or(name, 0);
}

double GridPoint::value_or(const std::string& name, double otherwise) const {
    if (impl_.on_read) {
        impl_.on_read(name);
    }
    return impl_.values.contains(name) ? impl_.values.at(name) : otherwise;
}

} // namespace mercer
