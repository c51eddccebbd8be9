// The command's flags for the algorithms, from their rows.
#include "training/algorithms.hpp"
#include "training/learning.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

constexpr auto learning_heading = "Learning the kernel";

/// The flags that give an algorithm more to learn from, or that only the command has.
std::vector<Flag> data_flags(const Algorithm& algorithm) {
    std::vector<Flag> flags;
    if (algorithm.chooses_kernel) {
        return flags;
    }
    if (algorithm.takes_weights) {
        flags.push_back({"weights", "FILE", "sample weights, one a line"});
    }
    if (algorithm.interface.class_weights != nullptr) {
        flags.push_back(
            {"class-weights", "LIST", "'balanced', or weights by label, such as 1=5,-1=0.5"});
    }
    for (Flag& flag : algorithm.targets != TargetKind::none
                          ? under(learning_heading, learning_flags())
                          : std::vector<Flag>()) {
        if (algorithm.find_option(flag.name) == nullptr) {
            flags.push_back(std::move(flag));
        }
    }
    if (algorithm.fit_path != nullptr) {
        flags.push_back(
            {"lambda-path", "VALUES",
             "choose lambda by leave-one-out error, from a list or from LOW:HIGH:COUNT"});
    }
    if (algorithm.takes_second_view) {
        flags.push_back({"with", "FILE", "the second view, row for row"});
        flags.push_back({"kernel2", "KERNEL", "the second view's kernel (default: the first's)"});
    }
    return flags;
}

/// Empty if the flag has no default to state.
std::string default_of(const Algorithm& algorithm, const char* flag) {
    const Option* option = algorithm.find_option(flag);
    if (option == nullptr || option->kind == Option::Kind::toggle) {
        return {};
    }
    if (algorithm.add_suitable_options != nullptr) { // two sizes of targets show what follows them
        OptionValues small;
        OptionValues large;
        algorithm.add_suitable_options(small, {std::array{0.0, 1.0}});
        algorithm.add_suitable_options(large, {std::array{0.0, 1e6}});
        if (small.contains(flag)) {
            return small.at(flag) != large.at(flag)
                       ? " (default: by the targets' spread)"
                       : fmt::format(" (default {})", std::get<double>(small.at(flag)));
        }
    }
    if (algorithm.variant != nullptr && !option->choices.empty()) {
        return " (default: from the target)";
    }
    const std::optional<double> value = option->get(algorithm.interface.defaults);
    return !value ? ""
           : option->choices.empty()
               ? fmt::format(" (default {})", *value)
               : fmt::format(" (default {})", option->choices[static_cast<std::size_t>(*value)]);
}

} // namespace

const Algorithm* named_algorithm(const Flags& flags) {
    std::vector<std::pair<std::string, const Algorithm*>> choices = {{"auto", nullptr}};
    for (const Algorithm* algorithm : all_algorithms()) {
        choices.emplace_back(algorithm->name, algorithm);
    }
    return flags.choice("algorithm", choices).value_or(nullptr);
}

bool is_automatic(const Flags& flags) { return flags.text("algorithm") == "auto"; }

const Algorithm* variant_of(const Algorithm& named, const Flags& flags,
                            std::optional<TargetKind> kind) {
    return named.variant != nullptr ? named.variant(chosen_options(flags, named), kind) : &named;
}

std::optional<TargetKind> chosen_task(const Flags& flags) {
    const auto task = flags.choice<TargetKind>(
        "task", {{"classes", TargetKind::classes}, {"quantity", TargetKind::quantities}});
    if (const Algorithm* named = named_algorithm(flags);
        task && named != nullptr && variant_of(*named, flags, task)->targets != task) {
        fail<OptionError>("--task is {}, but {} does not predict that", flags.required("task"),
                          named->name);
    }
    const bool asks_for_classifier = flags.has("probability") || flags.has("class-weights");
    return !task && asks_for_classifier ? TargetKind::classes : task;
}

std::string algorithms_that(const std::function<bool(const Algorithm&)>& suits) {
    std::vector<std::string_view> names;
    for (const Algorithm* algorithm : all_algorithms()) {
        if (suits(*algorithm)) {
            names.push_back(algorithm->name);
        }
    }
    return fmt::to_string(fmt::join(names, ", "));
}

std::vector<Flag> flags_of(const Algorithm& algorithm) {
    constexpr std::array<const char*, 4> values = {"X", "N", nullptr, "NAME"}; // by Option::Kind
    std::vector<Flag> flags;
    for (const Option& option : algorithm.options) {
        flags.push_back({option.name.c_str(), values[static_cast<std::size_t>(option.kind)],
                         option.choices.empty() ? option.help
                                                : fmt::format("{}: {}", option.help,
                                                              fmt::join(option.choices, " or "))});
    }
    std::ranges::move(data_flags(algorithm), std::back_inserter(flags));
    return flags;
}

bool takes_flag(const Algorithm& algorithm, std::string_view name) {
    return std::ranges::count(flags_of(algorithm), name, &Flag::name) > 0;
}

std::vector<Flag> algorithm_flags() {
    std::vector<Flag> flags;
    for (const Algorithm* algorithm : all_algorithms()) {
        for (Flag& flag : flags_of(*algorithm)) {
            if (std::ranges::count(flags, std::string_view(flag.name), &Flag::name) == 0) {
                flags.push_back(std::move(flag));
            }
        }
    }
    return under("", std::move(flags));
}

std::string algorithm_help(const Flags& flags) {
    const Algorithm* algorithm = named_algorithm(flags);
    if (algorithm == nullptr) {
        return "\nThe automatic model chooses its own kernel and options, so it adds no flags.\n";
    }
    std::vector<Flag> own = flags_of(*algorithm);
    for (Flag& flag : own) {
        flag.help += default_of(*algorithm, flag.name);
        if (algorithm->kernel_learning || flag.heading != learning_heading) {
            flag.heading = fmt::format("Flags of {}", algorithm->name);
        }
    }
    if (algorithm->kernel_learning) { // it does so unasked
        std::erase_if(own, [](const Flag& flag) { return flag.name == std::string_view("learn"); });
    }
    return flags_help(own);
}

OptionValues chosen_options(const Flags& flags, const Algorithm& algorithm) {
    OptionValues values;
    for (const Option& option : algorithm.options) {
        if (!flags.has(option.name)) {
            continue;
        }
        std::vector<std::pair<std::string, std::string>> choices;
        for (const std::string& choice : option.choices) {
            choices.emplace_back(choice, choice);
        }
        values[option.name] = option.kind == Option::Kind::choice
                                  ? OptionValue(*flags.choice(option.name, choices))
                              : option.kind == Option::Kind::toggle ? 1.0
                                                                    : *flags.number(option.name);
    }
    return values;
}

} // namespace mercer::cli
