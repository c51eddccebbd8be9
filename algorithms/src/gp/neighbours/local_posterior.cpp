#include "gp/neighbours/local_posterior.hpp"

#include <mercer/detail/gradient/input_gradient.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/onnx/kernels.hpp>
#include <mercer/detail/require.hpp>

#include <atomic>

namespace mercer::detail::gp {
namespace {

constexpr Index queries_at_once = 16 * Conditionals::lanes;

/// What the weights leave of a sum of 1, which the intercept must make up.
arma::vec unmet_of(const arma::mat& weights) { return 1 - arma::sum(weights, 1); }

} // namespace

struct LocalPosterior::Lookup {
    Lookup(const Fit& fit, const Run& run)
        : kernel(fit.kernel, fit.samples, nullptr, run),
          sites{kernel.coordinates_of(fit.samples, run), fit.noises},
          metric(kernel.metric(sites.coordinates, static_cast<double>(fit.neighbours) /
                                                      static_cast<double>(fit.samples.size()))) {
        const arma::mat points = sites.coordinates.each_col() % metric;
        const Indices order = spatial_order(points, spatial_group, run);
        tree.emplace(points.cols(to_uvec(order)),
                     std::vector<Neighbour>(order.begin(), order.end()));
    }

    StationaryKernel kernel;
    Sites sites;
    arma::vec metric;
    std::optional<NeighbourTree> tree;
};

LocalPosterior::LocalPosterior(Fit fit) : fit_(std::move(fit)) {
    fit_.targets.each_row() -= fit_.intercepts;
}

const LocalPosterior::Lookup& LocalPosterior::lookup(const Run& run) const {
    if (const std::lock_guard lock(guard_); lookup_) {
        return *lookup_;
    }
    // The lock is not held meanwhile, since this thread may take up another call's task.
    const auto made = std::make_shared<const Lookup>(fit_, run);
    const std::lock_guard lock(guard_);
    lookup_ = lookup_ ? lookup_ : made;
    return *lookup_;
}

double LocalPosterior::prior_variance(const Run& run) const {
    return lookup(run).kernel.variance();
}

void LocalPosterior::for_each_group(const Samples& x, IndexSpan own_rows, const Run& whole,
                                    const GroupUser& use) const {
    const Lookup& known = lookup(whole);
    const Index size = fit_.samples.size();
    const Index spare = own_rows.empty() ? 0 : 1;
    const Index count = std::min(fit_.neighbours, size - spare);
    const Run run =
        whole.claim({.per_thread = StationaryKernel::Blocks::bytes(known.kernel, count + 1)},
                    fmt::format("predicting from {} neighbours", count));
    const Index pieces = divide_up(x.size(), queries_at_once);
    const double prior = known.kernel.variance();
    std::atomic<Index> done = 0;
    run.parallel(pieces, static_cast<double>(queries_at_once * 10 * count * count), [&](Index k) {
        const Index top = k * queries_at_once;
        const Index height = std::min(queries_at_once, x.size() - top);
        const arma::mat coordinates =
            known.kernel.coordinates_of(x.subset(sequence(height, top)), Run::serial());
        const arma::mat points = coordinates.each_col() % known.metric;
        Conditionals group(known.kernel, known.sites, count);
        std::vector<Neighbour> found(Conditionals::lanes * (count + spare));
        for (Index first = 0; first < height; first += Conditionals::lanes) {
            run.check();
            group.clear();
            for (Index i = first; i < std::min(height, first + Conditionals::lanes); ++i) {
                const std::span near =
                    std::span(found).subspan(group.count() * (count + spare), count + spare);
                known.tree->find(points.colptr(i), size, near);
                if (spare > 0) {
                    std::stable_partition(near.begin(), near.end(),
                                          [&](Neighbour row) { return row != own_rows[top + i]; });
                }
                // This noise keeps the last pivot clear of rounding, and is taken off again.
                group.add(coordinates.colptr(i), prior, near.first(count));
            }
            group.solve();
            use(top + first, group);
        }
        run.report("predicting", static_cast<double>(++done) / static_cast<double>(pieces));
    });
}

arma::mat LocalPosterior::means(const Conditionals& group) const {
    const arma::mat weights = group.weights();
    arma::mat result(Conditionals::lanes, fit_.targets.n_cols);
    for (arma::uword t = 0; t < result.n_cols; ++t) {
        result.col(t) = arma::sum(
            weights % group.at_neighbours([&](Index row) { return fit_.targets.at(row, t); }), 1);
    }
    return result.head_rows(group.count());
}

arma::vec LocalPosterior::local_variances(const Conditionals& group, double prior) const {
    arma::vec result =
        fit_.intercept_variance * arma::square(unmet_of(group.weights()).head(group.count()));
    for (Index lane = 0; lane < group.count(); ++lane) {
        result[lane] += std::max(group.variance(lane) - prior, 0.0);
    }
    return result;
}

arma::vec LocalPosterior::reductions(const arma::vec& variances, double prior) const {
    return arma::pow(arma::clamp(variances / prior, 0, 1), fit_.power - 1);
}

arma::mat LocalPosterior::evaluate(const Samples& x, const Run& run) const {
    arma::mat result(x.size(), fit_.targets.n_cols);
    for_each_group(x, {}, run, [&](Index first, const Conditionals& group) {
        result.rows(first, first + group.count() - 1) = means(group).each_row() + fit_.intercepts;
    });
    return result;
}

arma::vec LocalPosterior::variances(const Samples& x, const Run& run) const {
    const double prior = prior_variance(run);
    arma::vec result(x.size());
    for_each_group(x, {}, run, [&](Index first, const Conditionals& group) {
        const arma::vec own = local_variances(group, prior);
        result.subvec(first, arma::size(own)) = own % reductions(own, prior);
    });
    return result;
}

LocalPosterior::Tensors LocalPosterior::in_onnx(const onnx::Rows& x, const Run& run) const {
    using namespace onnx;
    const Lookup& known = lookup(run);
    const Index count = std::min(fit_.neighbours, fit_.samples.size());
    const arma::mat sites = known.sites.coordinates.t();
    const Tensor coordinates = known.kernel.coordinates_in_onnx(x);
    const Tensor distances = squared_distances(coordinates * reals(to_vector(known.metric)),
                                               sites.each_row() % known.metric.t(), run);
    const Tensor nearest(Node{.kind = Node::Kind::operation,
                              .name = "TopK",
                              .operands = {distances, integers({count})},
                              .attributes = {{"largest", Index{0}}},
                              .results = 2,
                              .result = 1});
    // These have a matrix for each sample, with a row for each of its neighbours.
    const auto of_nearest = [&](const arma::mat& all) {
        return call("Gather", {onnx::matrix(all), nearest});
    };
    const Tensor near = of_nearest(sites);
    const Tensor within = known.kernel.values_in_onnx(with_axis(near, 2), with_axis(near, 1)) +
                          of_nearest(fit_.noises) * onnx::matrix(arma::eye(count, count));
    const Tensor across =
        known.kernel.values_in_onnx(with_axis(with_axis(coordinates, 1), 1), with_axis(near, 2));
    const Tensor weights = solve_each(within, across, count, 1);
    const auto summed = [](const Tensor& own) {
        return call("ReduceSum", {own, integers({1})}, {{"keepdims", Index{0}}});
    };

    const double prior = known.kernel.variance();
    const Tensor variances = onnx::max(prior - summed(weights * across), 0.0) +
                             fit_.intercept_variance * onnx::square(1.0 - summed(weights));
    return {summed(weights * of_nearest(fit_.targets)) + onnx::matrix(fit_.intercepts),
            variances * call("Pow", {onnx::min(variances / prior, 1.0), fit_.power - 1})};
}

LocalPosterior::LeftOut LocalPosterior::leave_out(const Indices& rows, const Run& run) const {
    const double prior = prior_variance(run);
    LeftOut result{fit_.targets.rows(to_uvec(rows)), arma::vec(rows.size())};
    for_each_group(
        fit_.samples.subset(rows), rows, run, [&](Index first, const Conditionals& group) {
            const arma::mat predicted = means(group);
            const arma::vec unmet = unmet_of(group.weights());
            for (Index lane = 0, i = first; lane < group.count(); ++lane, ++i) {
                const double noise = fit_.noises[rows[i]];
                const double given_b = std::max(group.variance(lane) - prior, 0.0) + noise;
                // The intercept loses this observation's part of its precision too.
                const double kept = std::max(
                    1 - fit_.intercept_variance * unmet[lane] * unmet[lane] / given_b, 1e-3);
                result.residuals.row(i) = (result.residuals.row(i) - predicted.row(lane)) / kept;
                result.variances[i] = given_b / kept - noise;
            }
        });
    result.variances %= reductions(result.variances, prior);
    return result;
}

LocalPosterior::Weights
LocalPosterior::weights_for(const Samples& x, const Run& run,
                            const std::function<arma::mat(const Conditionals&)>& of_group) const {
    const Index count = std::min(fit_.neighbours, fit_.samples.size());
    Indices near(count * x.size());
    std::vector<double> values(near.size());
    for_each_group(x, {}, run, [&](Index first, const Conditionals& group) {
        const arma::mat own = of_group(group);
        for (Index lane = 0; lane < group.count(); ++lane) {
            std::ranges::copy(group.neighbours(lane), near.begin() + (first + lane) * count);
            std::copy_n(own.begin_row(lane), count, values.begin() + (first + lane) * count);
        }
    });
    Indices rows = near;
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    run.reserve(32 * static_cast<double>(std::ssize(rows) * x.size()),
                fmt::format("the weights of {} samples on their neighbours", x.size()));
    arma::mat all(rows.size(), x.size(), arma::fill::zeros);
    for (Index k = 0; k < std::ssize(near); ++k) {
        all.at(std::ranges::lower_bound(rows, near[k]) - rows.begin(), k / count) = values[k];
    }
    return {std::move(rows), std::move(all)};
}

arma::mat
LocalPosterior::slopes_of(const Samples& x, const Run& run,
                          const std::function<arma::mat(const Conditionals&)>& of_group) const {
    constexpr Index step = 32;
    arma::mat result(x.size(), fit_.samples.features());
    for (Index top = 0; top < x.size(); top += step) {
        const Samples some = x.subset(sequence(std::min(step, x.size() - top), top));
        const Weights weights = weights_for(some, run, of_group);
        const InputGradient slopes(fit_.kernel, fit_.samples.subset(weights.rows), some, run);
        if (!slopes.is_exact()) {
            fail("the kernel holds a function of your own, which has no gradient with neighbours");
        }
        result.rows(top, top + some.size() - 1) =
            slopes.of_own_sums(sequence(some.size()), weights.values);
    }
    return result;
}

arma::mat LocalPosterior::gradient(const Samples& x, const Run& run) const {
    arma::mat result(x.size(), 0);
    for (arma::uword t = 0; t < fit_.targets.n_cols; ++t) {
        result = arma::join_rows(result, slopes_of(x, run, [&](const Conditionals& group) {
                                     return group.divided(group.at_neighbours(
                                         [&](Index row) { return fit_.targets.at(row, t); }));
                                 }));
    }
    return result;
}

arma::mat LocalPosterior::variance_gradients(const Samples& x, const Run& run) const {
    const double prior = prior_variance(run);
    return slopes_of(x, run, [&](const Conditionals& group) {
        const arma::mat weights = group.weights();
        const arma::mat of_ones = group.divided(group.at_neighbours([](Index) { return 1.0; }));
        arma::vec variances = local_variances(group, prior);
        variances.resize(Conditionals::lanes);
        arma::vec rates = reductions(variances, prior);
        rates(arma::find(variances < prior)) *= fit_.power;
        const arma::mat local =
            weights + of_ones.each_col() % (fit_.intercept_variance * unmet_of(weights));
        return arma::mat(local.each_col() % (-2 * rates));
    });
}

/// It is that of the errors f(x) − bᵀy, so it is semidefinite, and has `variances` on its diagonal.
arma::mat LocalPosterior::covariance(const Samples& x, const Run& whole) const {
    if (x.size() == 0) {
        return {};
    }
    const Run run = whole.claim({.held = 24 * std::pow(x.size(), 2)},
                                fmt::format("the covariance of {} samples", x.size()));
    const Weights weights = weights_for(x, run, &Conditionals::weights);
    const arma::mat& b = weights.values;
    const BoundKernel near(fit_.kernel, fit_.samples.subset(weights.rows), run);
    const BoundKernel queries = near.on(x, run);
    arma::mat across = blank_matrix(x.size(), rows_of(b));
    fill_entries(queries, sequence(x.size()), near, sequence(rows_of(b)), across, run);
    const arma::mat within = impl(make_kernel_gram(near)).multiply(b, Precision::f64, run) +
                             b.each_col() % fit_.noises(to_uvec(weights.rows));
    const arma::mat half = times(across, b, run) - transposed_times(b, within, run) / 2;
    const arma::vec unmet = unmet_of(b.t());
    arma::mat result = matrix(impl(make_kernel_gram({fit_.kernel, queries.samples(), run})), run) -
                       half - half.t() + fit_.intercept_variance * arma::kron(unmet, unmet.t());
    result.diag() = arma::clamp(result.diag(), 0, arma::datum::inf);
    const arma::vec roots = arma::sqrt(reductions(result.diag(), prior_variance(run)));
    return arma::symmatu(result % arma::kron(roots, roots.t()));
}

} // namespace mercer::detail::gp
