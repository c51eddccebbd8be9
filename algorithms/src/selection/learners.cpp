// What a search needs to know of each algorithm.
#include "supervision.hpp"
#include "svm/machine.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer::detail {
namespace {

void require_suitable(const Supervised& learner, const Targets& targets) {
    if (is_classifier(learner) != std::holds_alternative<Labels>(targets)) {
        fail<OptionError>("the algorithm needs {} as its targets",
                          is_classifier(learner) ? "Labels" : "quantities");
    }
}

} // namespace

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

Supervised to_supervised(const Learner& learner) {
    return std::visit([](const auto& options) { return Supervised(options); }, learner);
}

LearnedKernel learn_from(const Gram& gram, const Targets& targets,
                         const KernelLearningOptions& options, const Control& control) {
    return std::visit([&](const auto& own) { return learn_kernel(gram, own, options, control); },
                      targets);
}

bool is_classifier(const Supervised& learner) {
    return algorithm_of(learner).targets == TargetKind::classes;
}

bool has_option(const Supervised& learner, std::string_view name) {
    const Option* own = algorithm_of(learner).find_option(name);
    return own != nullptr && own->is_searchable;
}

void set_option(Supervised& learner, std::string_view name, double value) {
    const Option& own = *algorithm_of(learner).find_option(name);
    const auto set = [&]<typename Options>(Options& options) {
        std::any held = std::move(options);
        own.set(held, value);
        options = std::any_cast<Options>(std::move(held));
    };
    std::visit(set, learner);
}

std::map<Label, double> class_weights_of(const Supervised& learner) {
    const auto find = [](const auto& options) {
        if constexpr (requires { options.class_weights; }) {
            return options.class_weights;
        } else {
            return std::map<Label, double>();
        }
    };
    return std::visit(find, learner);
}

void check_supervision(const Supervised& learner, const Targets& targets,
                       std::span<const double> weights, const Peers& peers) {
    require_suitable(learner, targets);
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

Gram gram_in_play(const Kernel& kernel, const Samples& x, IndexSpan rows, const Control& control,
                  const std::function<Gram(const Gram&)>& transform) {
    const bool is_all = std::ssize(rows) == x.size();
    const Gram playing(kernel, is_all ? x : x.subset(rows), control);
    if (is_all) {
        return transform ? transform(playing) : playing;
    }
    if (!transform) {
        return {playing.kernel(), x, control};
    }
    Indices places(x.size()); // the other rows have no weight, so any sample can stand in for them
    for (Index k = 0; k < std::ssize(rows); ++k) {
        places[rows[k]] = k;
    }
    return transform(playing).subset(places);
}

Model fit_learner(Supervised learner, const Gram& gram, const Targets& targets,
                  std::span<const double> weights, const std::optional<Model>& former,
                  const Control& control) {
    require_suitable(learner, targets);
    const auto fit = [&](auto& options) -> Model {
        if constexpr (requires { options.warm_start; }) {
            options.warm_start = former;
        }
        if constexpr (requires { options.balanced; }) {
            return options.fit(gram, std::get<Labels>(targets), weights, control);
        } else {
            return options.fit(gram, std::get<std::vector<double>>(targets), weights, control);
        }
    };
    return std::visit(fit, learner);
}

void fit_trials(std::span<const Supervised> learners, const Gram& gram, const Targets& targets,
                std::span<const double> weights, const Control& control,
                const std::function<void(Index, const Model&)>& use,
                const std::function<void(Index, const DataError&)>& refuse) {
    constexpr Index most_together = 8; // each holds a model
    std::optional<Model> former;
    std::vector<Model> ready;
    for (Index k = 0; k < std::ssize(learners); ++k) {
        try {
            const auto* labels = std::get_if<Labels>(&targets);
            if (ready.empty() && labels != nullptr && std::holds_alternative<Svc>(learners[k])) {
                std::vector<double> costs;
                for (Index j = k; j < std::min(k + most_together, std::ssize(learners)); ++j) {
                    costs.push_back(std::get<Svc>(learners[j]).c);
                }
                Svc options = std::get<Svc>(learners[k]);
                options.warm_start = former;
                ready = svm::fit_trials(options, costs, gram, *labels, weights, control);
            } else if (ready.empty()) {
                ready = {fit_learner(learners[k], gram, targets, weights, former, control)};
            }
            former = ready.front();
            ready.erase(ready.begin());
            use(k, *former);
        } catch (const OverBudget&) {
            throw;
        } catch (const DataError& error) { // such as an infeasible ν
            refuse(k, error);
        }
    }
}

std::vector<Axis> default_grid(const Supervised& learner, bool varies_kernel, const Kernel& kernel,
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
    if (const auto own_axis = algorithm_of(learner).default_axis) {
        grid.push_back(own_axis(targets));
    }
    return grid;
}

} // namespace mercer::detail
