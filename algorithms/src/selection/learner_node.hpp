#pragma once

#include <mercer/detail/algorithm.hpp>

namespace mercer::detail {

/// What one fit of a search is given, besides its point of the grid.
struct Training {
    const Gram& gram;
    const Targets& targets;
    std::span<const double> weights;
    bool needs_probabilities; ///< For the score.
    bool is_final;            ///< Otherwise the model serves only to be scored.
};

/// All that a search knows of an algorithm: one of Mercer's, or a user's callable.
class LearnerNode {
public:
    virtual ~LearnerNode() = default;

    virtual bool takes(TargetKind kind) const = 0;
    virtual bool takes_weights() const { return false; }
    virtual std::map<Label, double> class_weights() const { return {}; }
    /// The options that a grid may vary; nothing if it takes any name that the kernel does not.
    virtual std::optional<std::vector<std::string>> axis_names() const { return {}; }
    /// The axis of its own that the default grid has.
    virtual std::optional<Axis> default_axis(const Targets& /*targets*/) const { return {}; }
    /// Whether it takes the kernel only as a start, so that the search need not learn or vary it.
    virtual bool tunes_kernel() const { return false; }

    /// The learner for a search of `grid` on these targets, which leaves the `fixed` names alone;
    /// nothing if that is this one.
    virtual std::optional<Learner> for_search(const Targets& /*targets*/,
                                              const std::vector<Axis>& /*grid*/,
                                              const std::vector<std::string>& /*fixed*/) const {
        return {};
    }

    /// The models of the first of `points`, and of as many more as are quicker to fit with it.
    /// `former` is the model of the point before them, as a start.
    virtual std::vector<Model> fit(std::span<const GridPoint> points, const Training& training,
                                   const std::optional<Model>& former,
                                   const Control& control) const = 0;
};

inline TargetKind kind_of(const Targets& targets) {
    return std::holds_alternative<Labels>(targets) ? TargetKind::classes : TargetKind::quantities;
}

} // namespace mercer::detail
