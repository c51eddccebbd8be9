#include "training/job_flags.hpp"
#include "commands/commands.hpp"
#include "training/learning.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

void refuse_flags(const Flags& flags, std::initializer_list<const char*> names,
                  std::string_view reason) {
    for (const char* name : names) {
        if (flags.has(name)) {
            fail<OptionError>("--{} is given, but {}", name, reason);
        }
    }
}

/// Those that shape the Gram, whatever the algorithm.
constexpr std::array gram_flags = {"kernel", "scale", "rank", "rank-error", "basis", "repair"};

/// It asks for what the automatic classifier gives anyway, so it is no reason to take another.
constexpr std::string_view probability_flag = "probability";

} // namespace

GramChange chosen_change(const Flags& flags) {
    using enum GramChange::Basis;
    return {
        .rank = flags.whole("rank"),
        .error = flags.number("rank-error"),
        .basis =
            flags
                .choice<GramChange::Basis>(
                    "basis", {{"pivoted", pivoted}, {"uniform", uniform}, {"fourier", fourier}})
                .value_or(pivoted),
        .repair = flags.choice<Repair>(
            "repair", {{"clip", Repair::clip}, {"flip", Repair::flip}, {"shift", Repair::shift}})};
}

bool leaves_all_open(const Flags& flags) {
    return std::ranges::none_of(gram_flags, [&](const char* name) { return flags.has(name); }) &&
           std::ranges::none_of(algorithm_flags(), [&](const Flag& flag) {
               return flags.has(flag.name) && flag.name != probability_flag;
           });
}

std::vector<std::pair<std::string, double>> named_class_weights(const Flags& flags) {
    std::vector<std::string> items;
    if (flags.text("class-weights").value_or("balanced") != "balanced") {
        boost::split(items, flags.required("class-weights"), boost::is_any_of(","));
    }
    std::vector<std::pair<std::string, double>> weights;
    for (const std::string& item : items) {
        const std::size_t sign = item.rfind('=');
        const auto weight = to_number<double>(boost::trim_copy(item.substr(sign + 1)));
        if (sign == std::string::npos || !weight) {
            fail<OptionError>("--class-weights has '{}', but must be 'balanced' or give labels "
                              "their weights, as in 1=5,-1=0.5",
                              item);
        }
        weights.emplace_back(boost::trim_copy(item.substr(0, sign)), *weight);
    }
    return weights;
}

void check_flags(const Flags& flags, const Algorithm& algorithm, bool is_divided) {
    const std::string refusal =
        fmt::format("{} does not take it", algorithm.chooses_kernel ? "auto" : algorithm.name);
    const GramChange change = chosen_change(flags);
    const bool is_fourier = change.basis == GramChange::Basis::fourier;
    for (const char* name : gram_flags) {
        if (algorithm.chooses_kernel) {
            refuse_flags(flags, {name}, "auto chooses that itself");
        }
    }
    for (const Algorithm* other : all_algorithms()) {
        for (const Flag& flag : flags_of(*other)) {
            const bool is_met = algorithm.chooses_kernel && flag.name == probability_flag &&
                                algorithm.targets == TargetKind::classes;
            if (flags.has(flag.name) && !takes_flag(algorithm, flag.name) && !is_met) {
                refuse_flags(flags, {flag.name}, refusal);
            }
        }
    }
    algorithm.check_options(algorithm.read_options(chosen_options(flags, algorithm)));
    check_learning_flags(flags, algorithm);
    if (algorithm.kernel_learning) {
        refuse_flags(flags, {"repair"}, refusal);
    }
    if (!algorithm.takes_gram) {
        refuse_flags(flags, {"scale", "repair", "rank", "rank-error"}, refusal);
    }
    if (algorithm.takes_second_view) {
        flags.required("with");
    }
    if (flags.has("lambda-path")) {
        parse_values("lambda-path", flags.required("lambda-path"));
        refuse_flags(flags, {"lambda"}, "so is --lambda-path");
    }
    refuse_flags(flags, {change.is_low_rank() ? "repair" : "basis"},
                 change.is_low_rank() ? "a repair needs the whole matrix" : "it needs --rank");
    if (is_fourier) {
        refuse_flags(flags, {"rank-error"}, "Fourier features are chosen by --rank alone");
    }
    if (flags.peers()) {
        refuse_flags(flags, {"time-limit"}, "processes cannot stop apart");
    }
    if (is_divided) {
        refuse_flags(flags, {"weights", "lambda-path", "learn"}, "it is not available on shards");
        if (!change.is_low_rank() || is_fourier || !algorithm.takes_shards) {
            fail<OptionError>(
                "training on shards needs --rank, with landmarks, and one of the algorithms {}",
                algorithms_that(&Algorithm::takes_shards));
        }
    }
    named_class_weights(flags);
}

std::vector<Flag> Job::all_flags() {
    const std::string names = fmt::format(
        "auto, {}. With --help, it shows that algorithm's own flags, such as --c and --learn. "
        "(default: auto for a table; svc or svr for another file, or with --kernel, --scale, "
        "--rank or a flag of an algorithm)",
        algorithms_that([](const Algorithm&) { return true; }));
    return joined(
        {{{"output,o", "MODEL", "the model file to write (required)"},
          {"algorithm", "NAME", names},
          {"task", "KIND", "classes or quantity (default: from the target)"},
          kernel_flag()},
         algorithm_flags(),
         input_flags(true),
         under("Changing the Gram matrix",
               {{"rank", "N", "approximate it at this rank, for time linear in the samples"},
                {"rank-error", "X",
                 "or at the least rank that misses at most this part of its trace"},
                {"basis", "NAME",
                 "for --rank: pivoted (the default) or uniform landmarks, or fourier"},
                {"repair", "METHOD", "make an indefinite one valid first: clip, flip or shift"}})});
}

} // namespace mercer::cli
