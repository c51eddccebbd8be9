#include "commands/commands.hpp"

#include <mercer/detail/files.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/table/table_data.hpp>
#include <mercer/kernels/text.hpp>

namespace mercer::cli {

Flag kernel_flag() {
    return {"kernel", "KERNEL",
            "such as 'rbf(gamma=0.5) + 0.1*linear' (default rbf); 'mercer kernels' lists them"};
}

Kernel chosen_kernel(const Flags& flags, const std::string& name) {
    return parse_kernel(flags.text(name).value_or("rbf"));
}

std::vector<Flag> joined(std::initializer_list<std::vector<Flag>> lists) {
    std::vector<Flag> all;
    for (const std::vector<Flag>& list : lists) {
        all.insert(all.end(), list.begin(), list.end());
    }
    return all;
}

void check_output(const Flags& flags, const std::string& name) {
    namespace fs = std::filesystem;
    const std::string& output = flags.required(name);
    if (const fs::path ending = fs::path(detail::ascii_lower(output)).extension();
        ending == ".png" || ending == ".pdf" || ending == ".jpg" || ending == ".jpeg") {
        warn(flags, fmt::format("'{}' will not be a {} file: the only pictures that Mercer writes "
                                "are SVG",
                                output, ending.string()));
    }
    for (const std::string other : {"MODEL", "DATA", "with", "background", "weights", "targets",
                                    "groups", "fold-column", "output"}) {
        if (std::error_code unknown; other != name && flags.has(other) &&
                                     (fs::is_regular_file(output, unknown)
                                          ? fs::equivalent(output, flags.required(other), unknown)
                                          : other == "output" && output == flags.required(other))) {
            detail::fail<OptionError>(
                "the output '{}' is also an input or another output, which would be lost", output);
        }
    }
    detail::require_writable(output);
}

} // namespace mercer::cli
