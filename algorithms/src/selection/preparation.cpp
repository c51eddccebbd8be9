// What comes before a supervised fit or a search: its checks, its rows and its default grid.
#include "rows.hpp"
#include "selection/learner_node.hpp"
#include "supervision.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer::detail {

std::vector<double> ladder(double first, double ratio, int count) {
    std::vector<double> values;
    for (int k = 0; k < count; ++k) {
        values.push_back(first * std::pow(ratio, k));
    }
    return values;
}

Axis cost_axis(const Targets& targets) {
    const auto* y = std::get_if<std::vector<double>>(&targets);
    return {"c", y != nullptr ? ladder(target_scale(*y) / 4, 4, 5) : ladder(0.125, 4, 7)};
}

LearnedKernel learn_from(const Gram& gram, const Targets& targets,
                         const KernelLearningOptions& options, const Control& control) {
    if (const auto* labels = std::get_if<Labels>(&targets)) {
        return learn_kernel(gram, *labels, options, control);
    }
    return learn_kernel(gram, std::get<std::vector<double>>(targets), options, control);
}

std::map<Label, double> class_weights_of(const Learner& learner) {
    return impl(learner).class_weights();
}

void check_supervision(const Learner& learner, const Targets& targets,
                       std::span<const double> weights, const Peers& peers) {
    if (!impl(learner).takes(kind_of(targets))) {
        fail<OptionError>("the algorithm needs {} as its targets",
                          kind_of(targets) == TargetKind::classes ? "quantities" : "Labels");
    }
    if (!weights.empty() && !impl(learner).takes_weights()) {
        fail<OptionError>("weights are given, but the learner takes none");
    }
    const Weights checked(weights, size_of(targets), peers);
    if (const auto* labels = std::get_if<Labels>(&targets)) {
        group_classes(*labels, checked, class_weights_of(learner), false, peers);
    } else {
        check_targets(std::get<std::vector<double>>(targets), 1, size_of(targets));
    }
}

Indices rows_in_play(Index size, std::span<const double> weights, const Labels* labels,
                     const std::map<Label, double>& class_weights) {
    Indices rows = Weights(weights, size).positive_rows();
    std::erase_if(rows, [&](Index i) {
        const auto found =
            labels != nullptr ? class_weights.find(labels->values()[i]) : class_weights.end();
        return found != class_weights.end() && found->second == 0;
    });
    return rows;
}

std::optional<TargetKind> only_kind_of(const Learner& learner) {
    return !impl(learner).takes(TargetKind::classes)      ? std::optional(TargetKind::quantities)
           : !impl(learner).takes(TargetKind::quantities) ? std::optional(TargetKind::classes)
                                                          : std::nullopt;
}

bool learns_kernel(const Learner& learner) { return impl(learner).tunes_kernel(); }

Model fit_learner(const Learner& learner, const Gram& gram, const Targets& targets,
                  std::span<const double> weights, const Control& control) {
    check_supervision(learner, targets, weights);
    return impl(learner).fit(std::array{Access::wrap<GridPoint>(AxisValues())},
                             {gram, targets, weights, false, true}, {}, control)[0];
}

Control Countdown::control() const {
    Control rest = control_;
    if (rest.time_limit && *rest.time_limit > 0) {
        const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
        rest.time_limit = std::max(*rest.time_limit - spent.count(), 1e-9);
    }
    return rest;
}

PreparedGram prepare_gram(const Kernel& kernel, const Samples& x, IndexSpan rows,
                          const GramSteps& steps, const Countdown& clock) {
    const bool is_all = std::ssize(rows) == x.size();
    const Samples playing = is_all ? x : x.subset(rows);
    PreparedGram result{Gram(kernel, playing, clock.control()), {}};
    if (steps.learn) {
        result.learned = steps.learn(result.gram, clock.control());
        result.gram = Gram(result.learned->kernel, playing, clock.control());
    }
    if (steps.transform) {
        result.gram = steps.transform(result.gram, clock.control());
    }
    if (!is_all && !steps.transform) {
        result.gram = Gram(result.gram.kernel(), x, clock.control());
    } else if (!is_all) {
        Indices places(
            x.size()); // the other rows have no weight, so any sample can stand in for them
        for (Index k = 0; k < std::ssize(rows); ++k) {
            places[rows[k]] = k;
        }
        result.gram = result.gram.subset(places);
    }
    return result;
}

std::vector<Axis> default_grid(const Learner& learner, bool varies_kernel, const Kernel& kernel,
                               const Samples& x, const Targets& targets, const Control& control) {
    // Rounded, so that the values read well and hardly depend on any one sample.
    std::vector<Axis> grid;
    const Kernel resolved = Gram(kernel, x, control).kernel();
    for (const auto& [path, value] :
         varies_kernel ? kernel.parameters() : std::vector<Kernel::Parameter>()) {
        if (grid.size() < 2 && !value && !path.ends_with(".gamma")) {
            grid.push_back({path, ladder(power_of_two_near(*resolved.parameter(path)) / 8, 2, 6)});
        } else if (grid.size() < 2 && !value) {
            grid.push_back({path, ladder(power_of_two_near(*resolved.parameter(path)) / 64, 4, 6)});
        } else if (grid.size() < 2 && path.ends_with(".length_scale")) {
            grid.push_back({path, ladder(*value / 4, 2, 7)});
        }
    }
    if (const auto own_axis = impl(learner).default_axis(targets)) {
        grid.push_back(*own_axis);
    }
    return grid;
}

} // namespace mercer::detail
