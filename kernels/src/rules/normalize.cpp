#include "types.hpp"

#include <mercer/detail/onnx/kernels.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer {

namespace detail {

namespace {

/// k times the dot product of the one feature 1/√k(x, x).
Term build_normalized(KernelNode& k, const Builder& x) {
    const Term values = x.compile(k.operands[0]);
    if (x.is_taped()) { // as one formula, so that the diagonal's derivatives come with it
        const auto weight = [&](Side side) {
            return math::reciprocal(math::sqrt(x.on_diagonal(values, side)));
        };
        return values * weight(Side::rows) * weight(Side::columns);
    }
    Program::Inputs unused;
    const auto program =
        std::make_shared<const Program>(k.operands[0], x.samples(), unused, x.peers(), x.run());
    const auto weights = [program](const Samples& samples, const Run& run) {
        std::vector<double> result =
            program->diagonal(program->prepare(samples, run), sequence(samples.size()));
        for (Index i = 0; i < samples.size(); ++i) {
            if (result[i] < 0) {
                fail("{} is {} on row {} (numbered from 0) and itself, but normalize needs 0 or "
                     "more",
                     brief_text(program->kernel()), result[i], i);
            }
            result[i] = result[i] > 0 ? 1 / std::sqrt(result[i]) : 0;
        }
        return Samples::dense(std::move(result), 1);
    };
    const auto in_onnx = [program](const onnx::Rows& rows) {
        return onnx::Rows{onnx::reciprocal(onnx::sqrt(onnx::on_diagonal(*program, rows))), 1};
    };
    return values *
           x.mapped("normalize " + identity_of(k.operands[0]), weights, {.in_onnx = in_onnx}).dot();
}

} // namespace

const KernelType& types::normalize() {
    static const KernelType type{
        .name = "normalize",
        .formula = "k(x, z) / sqrt(k(x, x) k(z, z))",
        .operands = 1,
        .compilations = 2,
        .build = build_normalized,
    };
    return type;
}

} // namespace detail

Kernel normalize(const Kernel& kernel) {
    return make_kernel(detail::types::normalize(), {}, {kernel});
}

} // namespace mercer
