#pragma once

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/require.hpp>

/// The parts from which an algorithm's row is written.
namespace mercer::detail {

constexpr Option::Rule above_zero = require_positive<double>;
constexpr Option::Rule zero_or_more = require_non_negative;

/// The member's type gives the option its kind, and its initialiser the default.
template <typename Options, typename Member>
Option option(std::string name, Member Options::*member, Option::Rule rule, std::string help) {
    using Value = typename decltype(std::optional(std::declval<Member>()))::value_type;
    using enum Option::Kind;
    return {.name = std::move(name),
            .kind = std::is_enum_v<Value>         ? choice
                    : std::is_same_v<Value, bool> ? toggle
                    : std::is_integral_v<Value>   ? whole
                                                  : number,
            .help = std::move(help),
            .rule = rule,
            .set =
                [member](std::any& options, double value) {
                    using Plain = std::conditional_t<std::is_enum_v<Value>, int, Value>;
                    std::any_cast<Options&>(options).*member =
                        static_cast<Value>(static_cast<Plain>(value));
                },
            .get = [member](const std::any& options) -> std::optional<double> {
                const std::optional<Value> value = std::any_cast<const Options&>(options).*member;
                return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
            }};
}

inline Option searchable(Option own) {
    own.is_searchable = true;
    return own;
}

template <typename Options> Option tolerance_option(Option::Rule rule = above_zero) {
    return option("tolerance", &Options::tolerance, rule, "stop when the gap is under this");
}
template <typename Options> Option iterations_option() {
    return option("max-iterations", &Options::max_iterations, above_zero,
                  "stop after this many iterations");
}
template <typename Options> Option cost_option() {
    return searchable(option("c", &Options::c, above_zero, "the cost of an error"));
}
template <typename Options> Option components_option() {
    return option("components", &Options::components, above_zero, "how many to find");
}
template <typename Options> Option restarts_option() {
    return option("restarts", &Options::restarts, above_zero, "how many starts to try");
}
template <typename Options> Option kappa_option() {
    return option("kappa", &Options::kappa, above_zero, "the regularisation");
}

/// A switch that turns off a member that is on by default.
template <typename Options>
Option off_option(std::string name, bool Options::*member, std::string help) {
    return {.name = std::move(name),
            .kind = Option::Kind::toggle,
            .help = std::move(help),
            .set = [member](std::any& options, double value) {
                std::any_cast<Options&>(options).*member = value == 0;
            }};
}

template <typename Options> Option no_intercept_option() {
    return off_option("no-intercept", &Options::intercept, "fit no constant term");
}

/// `count` values, each `ratio` times the last.
std::vector<double> ladder(double first, double ratio, int count);
/// C, on the scale of the targets if they are quantities.
Axis cost_axis(const Targets& targets);

template <typename Options>
Options options_for(const Algorithm& algorithm, const Problem& problem) {
    auto options = std::any_cast<Options>(algorithm.read_options(problem.options));
    if constexpr (requires { options.class_weights; }) {
        options.class_weights = problem.class_weights;
        options.balanced = problem.balanced;
    }
    if constexpr (requires { options.kernel; }) {
        options.kernel = problem.kernel;
    }
    if constexpr (requires { options.bounds; }) {
        options.fixed = problem.fixed;
        options.bounds = problem.bounds;
    }
    return options;
}

/// Calls whichever form of `fit` the struct of options has.
template <typename Options>
Model fit_problem(const std::any& given, const Problem& problem, const Control& control) {
    auto options = std::any_cast<Options>(given);
    if constexpr (requires { options.warm_start; }) {
        options.warm_start = problem.warm_start;
    }
    if constexpr (requires { options.kernel; }) {
        return options.fit(problem.samples.value(), control);
    } else if constexpr (requires { options.groups; }) {
        options.groups = problem.groups;
        if constexpr (std::is_same_v<Options, AutoClassifier>) {
            return options.fit(problem.samples.value(), problem.labels.value(), control);
        } else {
            return options.fit(problem.samples.value(), arma::vectorise(problem.targets), control);
        }
    } else {
        const Gram gram = problem.gram(0);
        const auto& weights = problem.weights;
        if constexpr (requires { options.class_weights; }) {
            return options.fit(gram, problem.labels.value(), weights, control);
        } else if constexpr (requires { options.fit(gram, problem.targets, weights, control); }) {
            return options.fit(gram, problem.targets, weights, control);
        } else if constexpr (requires { options.fit(gram, weights, weights, control); }) {
            return options.fit(gram, {problem.targets.memptr(), problem.targets.n_elem}, weights,
                               control);
        } else if constexpr (requires { options.fit(gram, weights, control); }) {
            return options.fit(gram, weights, control);
        } else if constexpr (requires { options.fit(gram, gram, control); }) {
            return options.fit(gram, problem.gram(1), control);
        } else {
            return options.fit(gram, control);
        }
    }
}

template <typename Options> Interface interface_of() {
    Interface interface{Options{},
                        [](const Algorithm& algorithm, const Problem& problem) -> std::any {
                            return options_for<Options>(algorithm, problem);
                        },
                        fit_problem<Options>, nullptr};
    if constexpr (requires { Options().class_weights; }) {
        interface.class_weights = [](std::any& options) -> std::map<Label, double>& {
            return std::any_cast<Options&>(options).class_weights;
        };
    }
    return interface;
}

} // namespace mercer::detail
