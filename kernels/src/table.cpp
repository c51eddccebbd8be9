#include "types.hpp"

#include <mercer/detail/kernel_table.hpp>

#include <array>

namespace mercer::detail {

std::span<const KernelType* const> kernel_table() {
#define MERCER_LIST_KERNEL(name) &types::name(),
    static const std::array table = {MERCER_FOR_EACH_KERNEL(MERCER_LIST_KERNEL)};
#undef MERCER_LIST_KERNEL
    return table;
}

} // namespace mercer::detail
