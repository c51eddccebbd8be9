#include "types.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer {

const detail::KernelType& detail::types::part() {
    static const KernelType type{
        .name = "part",
        .formula = "k on one part, numbered from 0, of samples of several kinds",
        .parameters = {{"index", Rule::whole}},
        .operands = 1,
        .domain = Domain::parts,
        .build =
            [](KernelNode& k, const Builder& x) {
                const Index index = k.whole("index");
                const auto pick = [index](const Samples& samples, const Run&) {
                    const std::vector<Samples> parts = parts_of(samples);
                    if (index >= std::ssize(parts)) {
                        fail("the kernel is on part {}, but the samples have {}, numbered from 0",
                             index, parts.size());
                    }
                    return parts[index];
                };
                // Joined samples' features are numbered from those of the first part.
                const MapFacts facts =
                    index == 0 ? MapFacts{.images_per_feature = 1, .in_onnx = std::identity()}
                               : MapFacts();
                return x.mapped(fmt::format("part {}", index), pick, facts).compile(k.operands[0]);
            },
    };
    return type;
}

Kernel part(const Kernel& kernel, Index index) {
    return make_kernel(detail::types::part(), {static_cast<double>(index)}, {kernel});
}

} // namespace mercer
