#pragma once

#include <mercer/forward.hpp>

#include <any>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace mercer::detail {

/// A number, where 0 and 1 stand for a switch's states, or the name of a choice.
using OptionValue = std::variant<double, std::string>;
using OptionValues = std::map<std::string, OptionValue>;

/// One member of an algorithm's public struct of options, which the `std::any` here holds.
struct Option {
    enum class Kind { number, whole, toggle, choice };
    /// Throws OptionError.
    using Rule = void (*)(std::string_view name, double value);

    std::string name; ///< As the command's flag.
    Kind kind = Kind::number;
    std::string help;
    Rule rule = nullptr;
    std::vector<std::string> choices = {}; ///< An enumeration's names, in order.
    bool is_searchable = false;            ///< A grid may vary it.
    std::function<void(std::any& options, double value)> set = {};
    /// None if the member is left for the fit to choose.
    std::function<std::optional<double>(const std::any& options)> get = {};

    /// The number that `set` takes. Throws OptionError if the value is not of this option's kind.
    double number_for(const OptionValue& value) const;
};

// A Gaussian process shares these options with the learning of any other algorithm's kernel.
inline constexpr auto noise_help = "the noise's variance, to start from or to fix";
inline constexpr auto no_priors_help = "learn by the likelihood alone, even from few samples";
inline constexpr auto learn_on_help = "learn the kernel on this many samples, and then fit all";

} // namespace mercer::detail
