// The part that each column plays, and the scaling that goes with it.
#include "roles.hpp"
#include "report.hpp"

#include <mercer/detail/access.hpp>
#include <mercer/detail/default_scaling.hpp>
#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <boost/algorithm/string/predicate.hpp>

namespace mercer::cli {
using namespace detail;

Indices with_role(const std::vector<Role>& roles, Role role) {
    Indices columns = sequence(std::ssize(roles));
    std::erase_if(columns, [&](Index j) { return roles[j] != role; });
    return columns;
}

std::vector<Role> choose_roles(const Flags& flags, const TableData& table, const Kernel& kernel,
                               bool needs_target, bool is_main) {
    std::vector<Role> roles;
    for (Index j = 0; j < table.width(); ++j) { // a column with no name is a row index, or padding
        roles.push_back(table.names[j].empty() ? Role::ignored
                        : table.is_numeric(j)  ? Role::number
                                               : Role::category);
    }
    std::map<Index, std::string> named;
    for (const auto& [name, role] : {std::pair{"categories", Role::category},
                                     {"text", Role::text},
                                     {"ignore", Role::ignored},
                                     {"groups", Role::ignored},
                                     {"fold-column", Role::ignored},
                                     {"target", Role::target}}) {
        for (const Index j :
             is_main&& flags.has(name) ? table.select(flags.required(name)) : Indices()) {
            if (const auto [entry, is_new] = named.emplace(j, name); !is_new && roles[j] != role) {
                fail<OptionError>("column {} is given to both --{} and --{}",
                                  in_quotes(table.names[j]), entry->second, name);
            }
            roles[j] = role;
        }
    }
    for (const Index j :
         !is_main && flags.has("ignore2") ? table.select(flags.required("ignore2")) : Indices()) {
        roles[j] = Role::ignored;
    }
    for (Index j = table.width() - 1;
         j >= 0 && needs_target && with_role(roles, Role::target).empty(); --j) {
        roles[j] = roles[j] == Role::ignored || named.contains(j) ? roles[j] : Role::target;
    }
    if (takes_strings(kernel) && with_role(roles, Role::text).empty()) {
        Indices words = with_role(roles, Role::category);
        std::erase_if(words, [&](Index j) { return named.contains(j); });
        if (words.size() != 1) {
            fail("{}: a string kernel takes one column of text, but there are {} ({}): leave the "
                 "others out with "
                 "--ignore, or name it with --text",
                 table.file, words.size(), fmt::join(gather(table.names, words), ", "));
        }
        roles[words[0]] = Role::text;
    }
    if (!takes_strings(kernel) && !with_role(roles, Role::text).empty()) {
        fail<OptionError>("--text is given, but the kernel takes no strings");
    }
    return roles;
}

void require_all_used(const Input& input, const Kernel& kernel) {
    bool takes_vectors = false;
    arrange(kernel, false, [&](const Kernel& own) {
        takes_vectors = true;
        return own;
    });
    if (const auto unused = input.encoder->names({Role::number, Role::category});
        !takes_vectors && !unused.empty()) {
        fail("the kernel takes only strings, so it cannot use these columns: {}. Leave them out "
             "with --ignore, or add a "
             "kernel on vectors",
             fmt::join(unused, ", "));
    }
}

void Input::show(const Flags& flags) const {
    if (encoder && !flags.has("quiet") && flags.is_leader()) {
        const TableData& data = impl(*table);
        const std::vector<Role>& roles = encoder->roles();
        std::string text = fmt::format("{}: {} rows, {} header\n", data.file, data.size(),
                                       data.has_header ? "with a" : "no");
        for (Index first = 0, last = 0; first < data.width(); first = ++last) {
            while (data.width() > 40 && last + 1 < data.width() &&
                   roles[last + 1] == roles[first]) {
                ++last;
            }
            text += fmt::format("  {:<9} {}{}\n", to_string(roles[first]), data.names[first],
                                last > first ? " to " + data.names[last] : "");
        }
        write(stderr, text);
    }
    std::ranges::for_each(warnings, [&](const std::string& warning) { warn(flags, warning); });
}

Kernel arranged_kernel(const Flags& flags, const Kernel& kernel, const Samples& samples,
                       const std::optional<Encoder>& encoder, const Peers& peers) {
    // A grid's or a bound's widths are in the features' own units.
    const std::string chosen = flags.text("grid").value_or("") + flags.text("bounds").value_or("");
    const bool gives_widths =
        boost::icontains(chosen, "gamma") || boost::icontains(chosen, "sigma");
    if (!encoder && !flags.has("scale") && !gives_widths &&
        samples.kind() != Samples::Kind::parts) {
        return standardized_if_unlike(kernel, samples, peers);
    }
    using Scale = Kernel (*)(const Kernel&, const Indices&);

    const auto given = flags.choice<Scale>(
        "scale", {{"standard", standardize}, {"minmax", minmax}, {"none", nullptr}});
    const Scale scale = given.value_or(encoder && !keeps_units(kernel) ? standardize : nullptr);
    bool is_scaled = false;
    const Kernel result =
        arrange(kernel, samples.kind() == Samples::Kind::parts, [&](const Kernel& own) {
            is_scaled = !takes_precomputed(own);
            return scale != nullptr ? scale(own, encoder ? encoder->indicators() : Indices()) : own;
        });
    if (given && scale != nullptr && !is_scaled) {
        fail<OptionError>("--scale is given, but the kernel is not on vectors");
    }
    return result;
}

} // namespace mercer::cli
