#include "rules/spread.hpp"

#include <mercer/detail/default_scaling.hpp>
#include <mercer/detail/kernel_columns.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer::detail {
namespace {

constexpr Index probed_samples = 200;
constexpr double unlike_ratio = 20;
/// Wider samples are counts of words and the like, whose rare features scaling would blow up.
constexpr Index most_table_columns = 1000;

bool holds_function(const Kernel& kernel) {
    const KernelNode& node = impl(kernel);
    return node.callable || std::ranges::any_of(node.operands, holds_function);
}

bool has_given_width(const Kernel& kernel) {
    return std::ranges::any_of(parameter_facts(kernel), [](const ParameterFacts& facts) {
        return facts.is_number && facts.spec->unit >= Unit::length;
    });
}

bool may_be_scaled(const Kernel& kernel, const Samples& x) {
    return is_vectors(x) && x.features() > 0 && !keeps_units(kernel) && !holds_function(kernel) &&
           !has_given_width(kernel);
}

Samples probe_of(const Samples& x) { return x.subset(spread(x.size(), probed_samples)); }

Kernel with_standard_scale(const Kernel& kernel, const Samples& x) {
    return arrange(kernel, x, [](const Kernel& own) { return standardize(own); });
}

} // namespace

Kernel standardized_if_unlike(const Kernel& kernel, const Samples& x, const Peers& peers) {
    if (!may_be_scaled(kernel, x) || x.features() > 10 * most_table_columns) {
        return kernel;
    }
    const Samples probe = probe_of(x);
    const Vectors vectors(probe);
    arma::vec nonzeros(x.features());
    for (Index i = 0; i < probe.size(); ++i) {
        vectors[i].for_each([&](Index j, double value) { nonzeros[j] += value != 0 ? 1 : 0; });
    }
    const double count = peers.sum(static_cast<double>(probe.size()));
    const auto [means, deviations] = measure_deviations(vectors, peers, Run({.threads = 1}));
    // A feature that is mostly 0, such as a rare word or a corner pixel, is small by nature.
    const arma::uvec is_common = 5 * peers.sum(nonzeros) >= count && deviations > 0;
    const arma::vec common = arma::sort(deviations(arma::find(is_common)));
    const bool is_like_text =
        x.features() > most_table_columns && 2 * common.n_elem < deviations.n_elem;
    const bool is_unlike =
        !common.is_empty() && deviations.max() > unlike_ratio * common[(common.n_elem - 1) / 4];
    // A default γ takes the gaps between the features' means, as of latitude and longitude, for
    // spread.
    const bool is_far_apart =
        arma::var(means, 1) > unlike_ratio * arma::mean(arma::square(deviations));
    return (is_unlike || is_far_apart) && !is_like_text ? with_standard_scale(kernel, x) : kernel;
}

Kernel standardized_as_table(const Kernel& kernel, const Samples& x) {
    if (x.kind() != Samples::Kind::dense) {
        return standardized_if_unlike(kernel, x);
    }
    const arma::mat some = probe_of(x).to_matrix();
    const bool is_binary = arma::all(arma::vectorise(some == 0 || some == 1));
    return may_be_scaled(kernel, x) && !is_binary ? with_standard_scale(kernel, x) : kernel;
}

} // namespace mercer::detail
