#pragma once

#include <mercer/control.hpp>
#include <mercer/detail/run/peers.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mercer::cli {

struct Flag {
    const char* name; ///< "output,o" also gives the short form.
    /// What help calls its value; null for a switch. X must be a number and N a whole one. COLUMNS,
    /// AXES, PATHS and KERNELS may be given more than once.
    const char* value;
    std::string help;
    std::string heading = "Flags"; ///< Under which help lists it. With none, it is not listed.
};

std::vector<Flag> under(const std::string& heading, std::vector<Flag> flags);

/// The flags that every command takes.
const std::vector<Flag>& common_flags();
/// A paragraph for each heading, in the order of their first flags.
std::string flags_help(const std::vector<Flag>& flags);

/// A command's parsed arguments. Every mistake in them is an OptionError.
class Flags {
public:
    /// `operands` names the positional arguments, all of which are needed unless help is asked for.
    Flags(const std::vector<std::string>& arguments, const std::vector<std::string>& operands,
          const std::vector<Flag>& flags, std::shared_ptr<const detail::Peers> peers);

    /// Null unless the program is one of several processes.
    const std::shared_ptr<const detail::Peers>& peers() const { return peers_; }
    /// Whether this is the process that speaks for all.
    bool is_leader() const { return !peers_ || peers_->own() == 0; }

    bool has(const std::string& name) const { return values_.contains(name); }
    /// A flag or operand that must be there.
    const std::string& required(const std::string& name) const;
    std::optional<std::string> text(const std::string& name) const;
    std::optional<double> number(const std::string& name) const;
    std::optional<Index> whole(const std::string& name) const;

    template <typename T>
    std::optional<T> choice(const std::string& name,
                            const std::vector<std::pair<std::string, T>>& choices) const {
        std::vector<std::string> names;
        for (const auto& [own, value] : choices) {
            if (text(name) == own) {
                return value;
            }
            names.push_back(own);
        }
        if (has(name)) {
            refuse_choice(name, names);
        }
        return {};
    }

    /// From the common flags.
    Control control() const;

private:
    /// A positive number with an optional unit.
    std::optional<double> quantity(const std::string& name,
                                   const std::map<std::string, double>& units,
                                   std::string_view example) const;

    [[noreturn]] void refuse_choice(const std::string& name,
                                    const std::vector<std::string>& names) const;

    std::map<std::string, std::string> values_;
    std::shared_ptr<const detail::Peers> peers_;
};

/// Numbers between commas. Each may be BASE^POWER, or LOW:HIGH:COUNT for values evenly spaced in
/// the logarithm.
std::vector<double> parse_values(std::string_view flag, std::string_view text);

} // namespace mercer::cli
