#include "vectors/spectral.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/run/run.hpp>

namespace mercer::detail {

double mass_of(const Kernel& kernel) {
    const KernelNode& node = impl(kernel);
    const SpectralLaw& law = node.type->spectral_law;
    if (law.add_frequency == nullptr) {
        fail<OptionError>("Fourier features need a shift-invariant kernel, but {} is not known to "
                          "be one: use Nystroem landmarks",
                          node.type->name);
    }
    return law.mass != nullptr ? law.mass(node)
                               : std::transform_reduce(node.operands.begin(), node.operands.end(),
                                                       1.0, std::multiplies(), mass_of);
}

void add_frequency(const Kernel& kernel, std::span<double> omega, Generator& random,
                   const Run& run) {
    run.check();
    impl(kernel).type->spectral_law.add_frequency(impl(kernel), omega, random, run);
}

void add_operands_frequencies(const KernelNode& node, std::span<double> omega, Generator& random,
                              const Run& run) {
    for (const Kernel& operand : node.operands) {
        add_frequency(operand, omega, random, run);
    }
}

void add_scaled_frequency(const KernelNode& node, std::span<double> omega, Generator& random,
                          const Run& run) {
    std::vector<double> own(omega.size());
    add_frequency(node.operands[0], own, random, run);
    for (std::size_t j = 0; j < omega.size(); ++j) {
        omega[j] += own[j] / node.get<Numbers>("scales").at(j);
    }
}

void add_normal(std::span<double> omega, double variance, Generator& random) {
    for (double& entry : omega) {
        entry += std::sqrt(variance) * random.normal();
    }
}

} // namespace mercer::detail
