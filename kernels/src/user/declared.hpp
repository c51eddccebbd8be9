#pragma once

#include <mercer/detail/kernel/kernel_node.hpp>

namespace mercer::detail {

/// A row of its own in the table of kernels, for a kernel whose parameters the user names. It must
/// not move, since the row points into it.
struct DeclaredType {
    /// Makes `type` a copy of `base` with these parameters more. Throws OptionError for a name that
    /// the text form could not hold.
    void declare(const KernelType& base, std::vector<std::string> parameters);

    std::vector<std::string> names;
    KernelType type;
};

} // namespace mercer::detail
