#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/kernels/rules.hpp>

#include <armadillo>

namespace mercer {
namespace detail {
namespace {

Term build_projected(KernelNode& k, const Builder& x) {
    return linear_images(x, to_matrix(k.arguments[0]), "projected").compile(k.operands[0]);
}

void add_projected_frequency(const KernelNode& k, std::span<double> omega, Generator& random,
                             const Run& run) {
    const auto& rows = k.get<std::vector<Numbers>>("matrix");
    std::vector<double> own(rows[0].size());
    add_frequency(k.operands[0], own, random, run);
    for (std::size_t j = 0; j < omega.size(); ++j) {
        omega[j] += simd::dot(rows.at(j), own);
    }
}

} // namespace

const KernelType& types::projected() {
    static const KernelType type{
        .name = "projected",
        .formula = "k(M'x, M'z), for a matrix M with a row for each feature",
        .parameters = {{"matrix", Rule::projection, {}, Unit::projection}},
        .operands = 1,
        .keeps_units = true,
        .build = build_projected,
        .spectral_law = {add_projected_frequency},
    };
    return type;
}

} // namespace detail

Kernel projected(const Kernel& kernel, const arma::mat& matrix) {
    return make_kernel(detail::types::projected(), {detail::to_argument(matrix)}, {kernel});
}

} // namespace mercer
