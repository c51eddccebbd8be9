// The flags that say how to read a table, and the roles that its columns got.

#include "input/role_flags.hpp"
#include "commands/commands.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

namespace mercer::cli {
using namespace detail;

namespace {

std::vector<Flag> training_column_flags() {
    return {
        {"ignore", "COLUMNS", "columns to leave out"},
        {"numbers", "COLUMNS", "columns to read as numbers, even if they look like ids or codes"},
        {"categories", "COLUMNS", "columns to read as categories, even if they hold numbers"},
        {"dates", "COLUMNS", "columns to read as dates or times"},
        {"text", "COLUMNS", "columns of free text, which string kernels read"},
        {"spellings", "RULE",
         "merge or keep those that differ in letter case (default: keep only such as AA and Aa)"},
        {"scale", "METHOD",
         "standard, minmax or none (default: standard for tables and for features of unlike "
         "sizes, if it suits the kernel)"}};
}

std::vector<Flag> file_flags() {
    return {{"format", "NAME", "libsvm, table, array, tudataset, ucr, ts, fps or fasta"},
            {"encoding", "NAME", "of a table, such as windows-1252; otherwise it must be UTF-8"},
            {"separator", "NAME", "comma, semicolon, tab, space or |"},
            {"decimal", "MARK", "point or comma"},
            {"date-order", "ORDER", "dmy or mdy, for dates such as 03/04/2024"},
            {"header", "ANSWER", "yes or no"}};
}

} // namespace

std::vector<Flag> input_flags(bool for_training) {
    const std::vector<Flag> target_flags = {
        {"target", "COLUMNS",
         for_training ? "a table's target, by name or by number from 1 (default: the last column, "
                        "if the algorithm needs one)"
                      : "a table's column of true values, if not the one that training had"},
        {"targets", "FILE",
         "the targets, from a second file: .npy, IDX or text; if DATA is no table, --target picks "
         "its column"}};
    return joined({under("The columns", joined({target_flags, for_training ? training_column_flags()
                                                                           : std::vector<Flag>()})),
                   under("The file, if its content does not tell", file_flags())});
}

std::optional<bool> keeps_case(const Flags& flags) {
    return flags.choice<bool>("spellings", {{"keep", true}, {"merge", false}});
}

RoleRequest requested_roles(const Flags& flags, const Reading& reading) {
    RoleRequest request{.needs_target =
                            reading.targets != TargetKind::none && !flags.has("targets"),
                        .kernels = reading.kernels,
                        .wants_extras = reading.wants_extras};
    const auto listed = [&](const char* name) {
        return reading.is_main && flags.has(name) ? std::vector{flags.required(name)}
                                                  : std::vector<std::string>();
    };
    request.given = {.target = listed("target"),
                     .ignore = listed("ignore"),
                     .numbers = listed("numbers"),
                     .categories = listed("categories"),
                     .dates = listed("dates"),
                     .text = listed("text"),
                     .keep_case = keeps_case(flags)};
    for (const std::string name : {"groups", "fold-column", "ignore2"}) {
        if (flags.has(name) && reading.is_main == (name != "ignore2")) {
            request.set_aside.emplace_back(name, flags.required(name));
        }
    }
    return request;
}

Scaling chosen_scaling(const Flags& flags) {
    // A grid's or a bound's widths are in the features' own units.
    const std::string chosen = flags.text("grid").value_or("") + flags.text("bounds").value_or("");
    const bool gives_widths =
        boost::icontains(chosen, "gamma") || boost::icontains(chosen, "sigma");
    return flags
        .choice<Scaling>(
            "scale",
            {{"standard", Scaling::standard}, {"minmax", Scaling::minmax}, {"none", Scaling::none}})
        .value_or(gives_widths ? Scaling::tables_only : Scaling::if_unlike);
}

void Input::show(const Flags& flags) const {
    if (encoder && columns && !flags.has("quiet") && flags.is_leader()) {
        const std::vector<Role> roles = encoder->roles();
        const std::vector<std::string>& names = columns->names;
        std::string text = fmt::format("{}: {} rows, {} header\n", columns->file, columns->size,
                                       columns->has_header ? "with a" : "no");
        for (std::size_t first = 0, last = 0; first < names.size(); first = ++last) {
            while (names.size() > 40 && last + 1 < names.size() &&
                   roles[last + 1] == roles[first]) {
                ++last;
            }
            text += fmt::format(
                "  {:<9} {}{}{}\n", to_string(roles[first]), names[first],
                last > first ? " to " + names[last] : "",
                roles[first] == Role::id ? " (left out; --numbers or --categories keeps it)" : "");
        }
        write(stderr, text);
    }
    std::ranges::for_each(warnings, [&](const std::string& warning) { warn(flags, warning); });
}

} // namespace mercer::cli
