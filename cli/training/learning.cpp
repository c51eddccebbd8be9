#include "training/learning.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer::cli {

using namespace detail;

namespace {

std::vector<std::string> listed_paths(const Flags& flags, const std::string& name) {
    std::vector<std::string> items;
    boost::split(items, boost::to_lower_copy(flags.text(name).value_or("")),
                 boost::is_any_of(",; \n"));
    std::erase(items, "");
    return items;
}

std::map<std::string, std::pair<double, double>> chosen_bounds(const Flags& flags) {
    std::map<std::string, std::pair<double, double>> bounds;
    for (const std::string& item : listed_paths(flags, "bounds")) {
        const std::size_t sign = item.find('=');
        const std::size_t colon = item.find(':', sign);
        const bool is_whole = colon != std::string::npos;
        const auto low =
            is_whole ? to_number<double>(item.substr(sign + 1, colon - sign - 1)) : std::nullopt;
        const auto high = is_whole ? to_number<double>(item.substr(colon + 1)) : std::nullopt;
        if (!low || !high) {
            fail<OptionError>("--bounds has '{}', but must give a path with its least and most, as "
                              "in noise=0.01:1",
                              item);
        }
        if (!bounds.emplace(item.substr(0, sign), std::pair(*low, *high)).second) {
            fail<OptionError>("--bounds gives {} twice", item.substr(0, sign));
        }
    }
    return bounds;
}

} // namespace

std::vector<Flag> learning_flags() {
    return {
        {"learn", nullptr,
         "first learn the kernel's parameters, as a Gaussian process would (default kernel: "
         "length_scales(matern(nu=2.5)), or matern(nu=2.5) past 100 features)"},
        {"learn-on", "N", std::string(learn_on_help) + " (default 2000)"},
        {"noise", "X", noise_help},
        {"no-priors", nullptr, no_priors_help},
        {"restarts", "N", "how many starts to try (default 1)"},
        {"fix", "PATHS", "parameters not to learn, such as periodic.period,noise; or all"},
        {"bounds", "PATHS", "limits on what is learned, such as rbf.gamma=0.1:10,noise=1e-4:1"}};
}

bool is_learning(const Flags& flags, const Algorithm& algorithm) {
    return algorithm.kernel_learning || flags.has("learn");
}

void check_learning_flags(const Flags& flags, const Algorithm& algorithm) {
    for (const Flag& flag : learning_flags()) {
        if (flags.has(flag.name) && !is_learning(flags, algorithm) &&
            algorithm.find_option(flag.name) == nullptr) {
            fail<OptionError>("--{} is given, but {} takes it only with --learn", flag.name,
                              algorithm.name);
        }
    }
    chosen_bounds(flags);
}

KernelLearningOptions learning_options(const Flags& flags) {
    KernelLearningOptions options{.noise = flags.number("noise"),
                                  .fixed = listed_paths(flags, "fix"),
                                  .bounds = chosen_bounds(flags),
                                  .priors = !flags.has("no-priors")};
    options.learn_on = flags.whole("learn-on").value_or(options.learn_on);
    options.restarts = flags.whole("restarts").value_or(options.restarts);
    return options;
}

} // namespace mercer::cli
