#include "types.hpp"

#include <mercer/kernels/vectors.hpp>

namespace mercer {

const detail::KernelType& detail::types::linear() {
    static const KernelType type{
        .name = "linear",
        .formula = "x.z",
        .form = Form::linear,
        .build = [](KernelNode&, const Builder& x) { return x.dot(); },
    };
    return type;
}

Kernel linear() { return make_kernel(detail::types::linear(), {}); }

} // namespace mercer
