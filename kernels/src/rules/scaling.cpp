// Rules that put the features on one scale. Like a default gamma, their numbers come from the
// Gram's samples and are then part of the kernel, so a model scales new samples by itself.
#include "rules/spread.hpp"
#include "types.hpp"
#include "vectors/vector_maps.hpp"

#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/kernels/rules.hpp>

#include <armadillo>

namespace mercer {
namespace detail {
namespace {

void measure(KernelNode& k, const Vectors& x, const Peers& peers, const Run& run) {
    const Spread spread =
        (k.type == &types::standardize() ? measure_deviations : measure_ranges)(x, peers, run);
    Numbers centres(spread.centres.begin(), spread.centres.end());
    Numbers scales = spread.divisors();
    const Index width = x.width();
    if (const auto* kept = std::get_if<Numbers>(&k.arguments[0])) {
        for (const double column : *kept) {
            if (column < 0 || column >= static_cast<double>(width)) {
                fail("{} leaves out column {}, but the samples have {} columns, numbered from 0",
                     k.type->name, column, width);
            }
            centres[static_cast<Index>(column)] = 0;
            scales[static_cast<Index>(column)] = 1;
        }
    }
    k.arguments = {{}, std::move(centres), std::move(scales)};
}

Term build_scaling(KernelNode& k, const Builder& x) {
    const Vectors vectors(x.samples());
    if (vectors.width() == 0) {
        return x.compile(k.operands[0]);
    }
    if (k.arguments[1].index() == 0) {

        measure(k, vectors, x.peers(), x.run());
    }
    const auto& centres = k.get<Numbers>("centres");
    const auto& scales = k.get<Numbers>("scales");
    require_per_feature("scales", std::ssize(scales), x.samples());
    // A feature that training never saw was constant there: it is left out, as by svm-scale.
    return x.viewed({sequence(std::ssize(scales)), centres, scales}).compile(k.operands[0]);
}

void check_scaling(const KernelNode& k) {
    const auto* centres = std::get_if<Numbers>(&k.arguments[1]);
    const auto* scales = std::get_if<Numbers>(&k.arguments[2]);
    if ((centres != nullptr || scales != nullptr) &&
        (centres == nullptr || scales == nullptr || centres->size() != scales->size() ||
         std::ranges::min(*scales) <= 0)) {
        fail<OptionError>("{}: centres and scales go together, one of each a feature, and scales "
                          "must be above 0",
                          k.type->name);
    }
}

KernelType scaling_type(std::string_view name, std::string_view formula) {
    return {.name = name,
            .formula = formula,
            .parameters = {{"except", Rule::list}, {"centres", Rule::list}, {"scales", Rule::list}},
            .operands = 1,
            .form = Form::rescaling,
            .is_scaling = true,
            .keeps_units = true,
            .build = build_scaling,
            .spectral_law = {add_scaled_frequency},
            .check = check_scaling};
}

Kernel make_scaling(const KernelType& type, const Kernel& kernel, const Indices& except) {
    return make_kernel(type, {except.empty() ? Argument() : Numbers(except.begin(), except.end())},
                       {kernel});
}

} // namespace

const KernelType& types::standardize() {
    static const KernelType type =
        scaling_type("standardize", "k on features with mean 0 and variance 1 in training");
    return type;
}

const KernelType& types::minmax() {
    static const KernelType type =
        scaling_type("minmax", "k on features that run from -1 to 1 in training");
    return type;
}

} // namespace detail

Kernel standardize(const Kernel& kernel, const std::vector<Index>& except) {
    return detail::make_scaling(detail::types::standardize(), kernel, except);
}

Kernel minmax(const Kernel& kernel, const std::vector<Index>& except) {
    return detail::make_scaling(detail::types::minmax(), kernel, except);
}

} // namespace mercer
