#include <mercer/detail/low_rank/axes.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {
namespace {

constexpr Index most_axes = 1000;
constexpr Index least_measured = 256;

arma::mat drawn_rows(const Samples& samples, Index count, const Peers& peers) {
    const Index total = peers.share(samples.size()).total;
    return peers.collect(samples, spread(total, count)).to_matrix();
}

bool is_multiple_of_dot_product(const Kernel& kernel) {
    const KernelNode& node = impl(kernel);
    const bool is_multiple =
        node.type->form == Form::rescaling && node.type->parameters[0].unit == Unit::multiple;
    return is_multiple ? is_multiple_of_dot_product(node.operands[0])
                       : node.type->form == Form::linear;
}

} // namespace

std::optional<FeatureSizes> measure_feature_sizes(const Samples& samples, const Peers& peers) {
    if ((samples.kind() != Samples::Kind::dense && samples.kind() != Samples::Kind::sparse) ||
        samples.features() == 0 || samples.features() > most_axes) {
        return {};
    }
    arma::mat rows = drawn_rows(samples, least_measured, peers);
    const arma::rowvec first = rows.row(0);
    rows.each_row() -= first; // so that a constant feature has a variance of exactly 0
    const arma::rowvec variances = arma::var(rows, 1, 0);
    FeatureSizes sizes{first + arma::mean(rows, 0), 0, arma::accu(variances), arma::datum::inf};
    sizes.mean_square = sizes.variance + arma::dot(sizes.means, sizes.means);
    for (arma::uword j = 0; j < variances.n_elem; ++j) {
        if (!is_rounding_noise(std::sqrt(variances[j]), std::abs(sizes.means[j]))) {
            sizes.least_variance = std::min(sizes.least_variance, variances[j]);
        }
    }
    return std::isfinite(sizes.mean_square) ? std::optional(sizes) : std::nullopt;
}

bool is_lopsided(const Kernel& kernel, const Samples& samples, const Peers& peers) {
    if (!is_multiple_of_dot_product(kernel)) {
        return false;
    }
    const std::optional<FeatureSizes> sizes = measure_feature_sizes(samples, peers);
    return peers.from_first(sizes && sizes->mean_square > 1e8 * sizes->least_variance ? 1 : 0) > 0;
}

Features on_axes(const Kernel& kernel, const Samples& samples, Index rank, bool is_centred,
                 double widest, const std::shared_ptr<const Peers>& peers, const Run& run) {
    const Index width = samples.features();
    const Index count = std::max(least_measured, 2 * width);
    const Reservation room =
        run.reserve(32 * static_cast<double>(count * width), "finding the features' axes");
    arma::mat rows = drawn_rows(samples, count, *peers);
    arma::rowvec origin(width, arma::fill::zeros);
    if (is_centred) { // a feature that is mostly 0 is left so, and stays sparse
        const arma::rowvec means = arma::mean(rows, 0);
        origin =
            peers->from_first(arma::mat(means % (arma::abs(means) > arma::stddev(rows, 1, 0))));
        rows.each_row() -= origin;
    }
    arma::mat unused;
    arma::vec lengths;
    arma::mat axes;
    {
        const blas::Turn turn;
        require_decomposable(arma::svd_econ(unused, lengths, axes, rows, "right"));
    }
    const Index kept = std::min(rank, columns_of(axes));
    const Samples unit = stored_like(samples, axes.head_cols(1));
    const double multiple = BoundKernel(kernel, unit).diagonal(sequence(1))[0];
    const arma::rowvec spreads =
        lengths.t() * std::sqrt(multiple / static_cast<double>(rows.n_rows));
    axes.each_row() /= arma::clamp(spreads / widest, 1, arma::datum::inf);
    const Samples basis = stored_like(samples, peers->from_first(arma::mat(axes.head_cols(kept))));
    const arma::mat lower =
        peers->from_first(arma::mat(1, 1, arma::fill::value(std::sqrt(multiple))));
    if (origin.is_zero()) {
        return {kernel, basis, lower, samples, peers, run};
    }
    const auto shift = std::make_shared<const FeatureView>(
        FeatureView{sequence(width), to_vector(origin), std::vector<double>(width, 1), true});
    return Features(kernel, basis, lower, apply_view(samples, shift, run), peers, run)
        .measured_from(stored_like(samples, origin.t()));
}

} // namespace mercer::detail
