#include "flags.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/program_options.hpp>

#include <set>
#include <sstream>

namespace mercer::cli {

namespace {

namespace po = boost::program_options;
using detail::fail;

po::options_description describe(const std::string& title, const std::vector<Flag>& flags) {
    po::options_description description(title, 100);
    for (const Flag& flag : flags) {
        if (flag.value != nullptr) {
            description.add_options()(flag.name, po::value<std::string>()->value_name(flag.value),
                                      flag.help.c_str());
        } else {
            description.add_options()(flag.name, flag.help.c_str());
        }
    }
    return description;
}

} // namespace

std::vector<Flag> under(const std::string& heading, std::vector<Flag> flags) {
    for (Flag& flag : flags) {
        flag.heading = heading;
    }
    return flags;
}

const std::vector<Flag>& common_flags() {
    static const std::vector<Flag> flags = {
        {"threads", "N", "the most threads to use (default: all that are allowed)"},
        {"memory", "SIZE", "working memory, such as 500M or 2G (default: half of the machine's)"},
        {"device", "NAME", "cpu (the default), gpu, cuda[:N] or opencl[:N]; 'devices' lists them"},
        {"seed", "S", "the seed of anything random (default 0)"},
        {"time-limit", "T", "stop after this long, such as 90, 30s, 10m or 2h"},
        {"json", nullptr, "write one JSON object to standard output, and nothing else"},
        {"quiet", nullptr, "write no progress or report; warnings and errors remain"},
        {"help,h", nullptr, "show this help"},
    };
    return flags;
}

std::string flags_help(const std::vector<Flag>& flags) {
    std::ostringstream text;
    std::set<std::string> done = {""};
    for (const Flag& first : flags) {
        if (done.insert(first.heading).second) {
            std::vector<Flag> group;
            std::ranges::copy_if(flags, std::back_inserter(group),
                                 [&](const Flag& flag) { return flag.heading == first.heading; });
            text << '\n' << describe(first.heading, group);
        }
    }
    return text.str();
}

Flags::Flags(const std::vector<std::string>& arguments, const std::vector<std::string>& operands,
             const std::vector<Flag>& flags, std::shared_ptr<const detail::Peers> peers)
    : peers_(std::move(peers)) {
    const auto takes = [&](const std::string& name, std::string_view kind) {
        return std::ranges::any_of(flags, [&](const Flag& flag) {
            return flag.name == name && flag.value != nullptr && flag.value == kind;
        });
    };
    po::options_description known = describe("", flags);
    known.add(describe("", common_flags()));
    std::size_t taken = 0;
    try {
        // No abbreviations: a later flag could change what one means.
        const int style =
            po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
        for (const po::option& option :
             po::command_line_parser(arguments).options(known).style(style).run().options) {
            const bool is_operand = option.position_key >= 0;
            if (is_operand && taken == operands.size()) {
                fail<OptionError>("'{}' is one argument too many", option.value.front());
            }
            const std::string& name = is_operand ? operands[taken++] : option.string_key;
            if (!values_.emplace(name, option.value.empty() ? "" : option.value.front()).second) {
                if (!takes(name, "COLUMNS") && !takes(name, "AXES") && !takes(name, "PATHS") &&
                    !takes(name, "KERNELS")) {
                    fail<OptionError>("--{} is given twice", name);
                }
                values_[name] += (takes(name, "KERNELS") ? ";" : "\n") + option.value.front();
            }
        }
    } catch (const po::unknown_option& error) {
        const std::string name = error.get_option_name();
        fail<OptionError>(
            "there is no flag '{}'; {}", name,
            name.starts_with("--gamma") || name.starts_with("--degree")
                ? "a kernel's parameters go in its text, as in --kernel 'rbf(gamma=0.5)'"
                : "--help lists them");
    } catch (const po::error& error) {
        throw OptionError(error.what());
    }
    for (const auto& [name, value] : values_) { // so that mistakes show before any work
        if (takes(name, "X")) {
            number(name);
        } else if (takes(name, "N")) {
            whole(name);
        }
    }
    if (taken < operands.size() && !has("help")) {
        fail<OptionError>("{} is missing", operands[taken]);
    }
}

const std::string& Flags::required(const std::string& name) const {
    if (!has(name)) {
        fail<OptionError>("--{} is missing", name);
    }
    return values_.at(name);
}

std::optional<std::string> Flags::text(const std::string& name) const {
    return has(name) ? std::optional(values_.at(name)) : std::nullopt;
}

std::optional<double> Flags::number(const std::string& name) const {
    const auto value = detail::to_number<double>(text(name).value_or(""));
    if (has(name) && !value) {
        fail<OptionError>("--{} is '{}', but must be a finite number, with a point for decimals",
                          name, *text(name));
    }
    return value;
}

std::optional<Index> Flags::whole(const std::string& name) const {
    const auto value = detail::to_number<Index>(text(name).value_or(""));
    if (has(name) && (!value || *value < 0)) {
        fail<OptionError>("--{} is '{}', but must be a whole number, not negative", name,
                          *text(name));
    }
    return value;
}

std::optional<double> Flags::quantity(const std::string& name,
                                      const std::map<std::string, double>& units,
                                      std::string_view example) const {
    if (!has(name)) {
        return {};
    }
    const std::string lower = boost::to_lower_copy(values_.at(name), std::locale::classic());
    std::string_view rest = lower;
    const auto number = detail::take_number<double>(rest);
    const auto unit = units.find(std::string(rest.substr(rest.starts_with(' ') ? 1 : 0)));
    if (!number || *number <= 0 || unit == units.end()) {
        fail<OptionError>("--{} is '{}', but must be an amount above 0, such as {}", name,
                          values_.at(name), example);
    }
    return *number * unit->second;
}

void Flags::refuse_choice(const std::string& name, const std::vector<std::string>& names) const {
    fail<OptionError>("--{} is '{}', but must be one of {}", name, values_.at(name),
                      fmt::join(names, ", "));
}

std::vector<double> parse_values(std::string_view flag, std::string_view text) {
    std::string_view rest = text;
    const auto skip = [&](char mark) {
        const bool is_there = rest.starts_with(mark);
        rest.remove_prefix(is_there ? 1 : 0);
        return is_there;
    };
    const auto take = [&] { return detail::take_number<double>(rest).value_or(NAN); };
    const auto take_power = [&] {
        const double base = take();
        return skip('^') ? std::pow(base, take()) : base;
    };
    std::vector<double> values;
    do {
        values.push_back(take_power());
        if (skip(':')) {
            const double low = values.back();
            const double span = std::log2(take_power() / low);
            const double count = skip(':') ? take() : NAN;
            values.back() = count >= 2 && count <= 10'000 && count == std::floor(count) ? low : NAN;
            for (int k = 1; k < count && !std::isnan(values.back()); ++k) {
                values.push_back(
                    detail::to_number<double>(
                        fmt::format("{:.14g}", low * std::exp2(span * k / (count - 1))))
                        .value_or(NAN));
            }
        }
    } while (skip(','));
    if (!rest.empty() ||
        !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
        fail<OptionError>("--{} has '{}', but needs numbers such as 0.1,1,2^5 or LOW:HIGH:COUNT",
                          flag, text);
    }
    return values;
}

Control Flags::control() const {
    std::map<std::string, double> sizes = {{"", 1}, {"b", 1}};
    double bytes = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
        sizes[prefix] = sizes[prefix + "b"] = sizes[prefix + "ib"] = bytes *= 1024;
    }
    Control control{
        .threads = whole("threads"),
        .seed = static_cast<std::uint64_t>(whole("seed").value_or(0)),
        .time_limit =
            quantity("time-limit", {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}}, "30s, 10m or 2h"),
        .device = text("device").value_or("cpu")};
    detail::require_positive("--threads", control.threads.value_or(1));
    if (const auto memory = quantity("memory", sizes, "500M or 2G")) {
        if (*memory < 0x1p20) { // most likely a unit was left out
            fail<OptionError>("--memory is '{}', but must be at least 1M", values_.at("memory"));
        }
        control.memory = static_cast<Index>(std::min(*memory, 0x1p60));
    }
    return control;
}

} // namespace mercer::cli
