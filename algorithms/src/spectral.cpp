#include "algorithms.hpp"
#include "kmeans/sizes.hpp"

#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/solvers/eigenpairs.hpp>
#include <mercer/kernels/vectors.hpp>
#include <mercer/low_rank.hpp>

namespace mercer {
namespace detail {
namespace spectral {
namespace {

struct State {
    std::vector<double> centres; ///< One cluster after another.
    std::vector<double> eigenvalues;
    Indices labels; ///< Of the training samples.

    static void fields(auto& self, auto& field) {
        field("centres", self.centres);
        field("eigenvalues", self.eigenvalues);
        field("labels", self.labels);
    }
};

/// It first divides by the largest entry, since the squares of a far sample's would underflow.
arma::vec direction_of(const arma::vec& point) {
    const double largest = arma::abs(point).max();
    return largest > 0 ? arma::vec(arma::normalise(point / largest)) : point;
}

void nearest_centres(const ModelData& model, const double* values, Index stride,
                     std::span<Index> positions) {
    const arma::mat centres(model.as<State>().centres.data(), model.outputs(),
                            model.classes.size());
    const arma::rowvec halves = arma::sum(arma::square(centres)) / 2;
    const blas::Turn turn;
    arma::vec point(model.outputs());
    for (Index i = 0; i < std::ssize(positions); ++i) {
        for (Index o = 0; o < model.outputs(); ++o) {
            point[o] = values[o * stride + i];
        }
        positions[i] =
            static_cast<Index>(arma::index_max(direction_of(point).t() * centres - halves));
    }
}

onnx::Outputs nearest_centres_in_onnx(const ModelData& model, const onnx::Request& request) {
    const arma::mat centres(model.as<State>().centres.data(), model.outputs(),
                            model.classes.size());
    const onnx::Tensor values = onnx::plain_outputs(model, request).values;
    return {.values = values,
            .positions =
                onnx::highest(onnx::matrix_product(onnx::unit_rows(values), onnx::matrix(centres)) -
                              onnx::matrix(arma::sum(arma::square(centres)) / 2))};
}

void check_clusters(const ModelData& model) {
    const auto& state = model.as<State>();
    require_consistent(model.outputs() > 0 &&
                           std::ssize(state.centres) ==
                               model.outputs() * std::ssize(model.classes) &&
                           arma::vec(state.centres).is_finite(),
                       "centres");
    require_positions(state.labels, std::ssize(model.classes));
}

/// Each sample's sum of affinities to the others. It has a floor, since it comes from a difference.
arma::vec degrees_of(const GramNode& gram, const arma::vec& own, const Run& run) {
    const Indices some = spread(gram.size(), 200);
    const arma::mat entries = block(gram, some, some, run);
    const arma::vec degrees = gram.multiply(arma::ones(gram.size()), Precision::f64, run) - own;
    const double least = std::min(entries.min(), degrees.min());
    if (gram.approximation() == nullptr && least < -1e-9 * arma::abs(own).max()) {
        fail("the kernel {} has negative values, but spectral clustering needs affinities of 0 or "
             "more",
             brief_text(gram.kernel()));
    }
    const double floor = 1e-6 * arma::mean(arma::abs(own));
    return arma::clamp(degrees, floor > 0 ? floor : 1e-6 * std::max(degrees.max(), 1e-300),
                       arma::datum::inf);
}

/// The mean of each cluster of `points`, which are columns. Empty ones are left out.
arma::mat centres_of(const arma::mat& points, const KernelSpectralClustering& options,
                     const Run& run) {
    // The work is slight, and makes a model even of a search that was stopped.
    const Control control{.threads = run.threads(),
                          .memory = std::max(run.memory(), Budget::least_enforced) +
                                    512 * columns_of(points),
                          .seed = run.seed()};
    const Samples x = Samples::columns(points);
    const Gram gram = nystroem(Gram(linear(), x), {.rank = rows_of(points)}, control);
    const auto labels =
        to_uvec(KernelKMeans{.clusters = options.clusters, .restarts = options.restarts}
                    .fit(gram, control)
                    .predict(x, control));
    arma::mat centres;
    for (const arma::uword label : arma::uvec(arma::unique(labels))) {
        centres.insert_cols(centres.n_cols,
                            arma::mean(points.cols(arma::find(labels == label)), 1));
    }
    return centres;
}

} // namespace
} // namespace spectral

const Algorithm& row_of(const KernelSpectralClustering& /*options*/) {
    using Options = KernelSpectralClustering;
    static const Algorithm row{
        .name = "spectral",
        .output = Output::clusters,
        .interface = interface_of<Options>(),
        .options = {option("clusters", &Options::clusters, above_zero, "how many to find"),
                    restarts_option<Options>(), tolerance_option<Options>(),
                    iterations_option<Options>()},
        .passes = 50,
        .state = state_format<spectral::State>,
        .check = spectral::check_clusters,
        .describe =
            [](const Model& model) {
                const KernelSpectralModel own(model);
                const Index count = std::ssize(model.classes());
                return Facts{{"clusters", count},
                             {"cluster_sizes", cluster_sizes(own.labels(), count)},
                             {"eigenvalues", own.eigenvalues()}};
            },
        .decide = spectral::nearest_centres,
        .to_onnx = spectral::nearest_centres_in_onnx,
    };
    return row;
}

namespace spectral {
namespace {

KernelSpectralModel cluster(const KernelSpectralClustering& options, const Gram& gram,
                            const Control& control) {
    const Index clusters = options.clusters;
    const GramNode& node = impl(gram);
    const Index n = gram.size();
    require_undivided("spectral clustering", node);
    if (clusters > n) {
        fail("{} clusters are asked for, but there are only {} samples", clusters, n);
    }
    const Run run =
        start_run(control, node, "this spectral clustering",
                  {.held = static_cast<double>(n) * (64 + 32 * static_cast<double>(clusters)),
                   .later = eigensolver_bytes(n, clusters)});
    screen(node, run); // for its refusal of an asymmetric matrix
    const arma::vec own(diagonal(node, run));
    const arma::vec scales = 1 / arma::sqrt(spectral::degrees_of(node, own, run));
    const arma::vec shifts = -own % arma::square(scales);
    const EigenResult found =
        leading_eigenpairs(gram,
                           {.count = clusters,
                            .tolerance = options.tolerance,
                            .max_iterations = options.max_iterations.value_or(1000),
                            .scales = scales,
                            .shifts = shifts},
                           run);

    // A training sample meets itself in the expansion, so each eigenvalue gets its diagonal back.
    const arma::rowvec gains =
        found.values.t() - transposed_times(shifts, arma::square(found.vectors), run.unstoppable());
    arma::mat coefficients = found.vectors.each_col() % scales;
    coefficients.each_row() %=
        arma::rowvec(gains).transform([](double gain) { return gain > 1e-10 ? 1 / gain : 0; });
    const arma::mat values = node.multiply(coefficients, Precision::f64, run.unstoppable());
    arma::mat points = values.t();
    points.each_col([](arma::vec& point) { point = spectral::direction_of(point); });
    const arma::mat centres = spectral::centres_of(points, options, run);

    ModelData model{.algorithm = &row_of(options),
                    .summary = found.summary,
                    .expansions = {node.expand({sequence(n), to_coefficients(coefficients),
                                                std::vector<double>(clusters)})},
                    .classes = sequence(columns_of(centres)),
                    .state =
                        spectral::State{to_vector(centres), to_vector(found.values), Indices(n)}};
    Indices& labels = model.as<spectral::State>().labels;
    spectral::nearest_centres(model, values.memptr(), n, labels);
    model.summary.objective = arma::accu(arma::square(points - centres.cols(to_uvec(labels))));
    model.summary.method = "k-means on eigenvectors, by " + model.summary.method;
    if (columns_of(centres) < clusters) {
        model.summary.warnings.push_back(fmt::format(
            "there are only {0} distinct points, so there are {0} clusters", centres.n_cols));
    }
    for (const auto& warning : {near_identity_warning(node, run),
                                lopsided_warning(cluster_sizes(labels, columns_of(centres)))}) {
        if (warning) {
            model.summary.warnings.push_back(*warning);
        }
    }
    return KernelSpectralModel(finish_model(std::move(model), node, run));
}

/// The kernel's widths that the user left to the data.
std::vector<std::string> default_widths(const Kernel& kernel) {
    std::vector<std::string> paths;
    const std::vector<ParameterFacts> facts = parameter_facts(kernel);
    for (std::size_t k = 0; const Kernel::Parameter& parameter : kernel.parameters()) {
        const auto& [spec, is_given, is_number, follows] = facts[k++];
        const bool is_gamma = spec->rule == Rule::gamma && spec->preset.index() == 0 &&
                              spec->unit != Unit::per_overlap;
        if (!is_given &&
            (is_gamma || (spec->rule == Rule::positive && spec->unit == Unit::length))) {
            paths.push_back(parameter.path);
        }
    }
    return paths;
}

/// The same kernel with the square of each of those widths times `factor`.
Kernel widened(Kernel kernel, const std::vector<std::string>& widths, double factor) {
    for (const std::string& path : widths) {
        const double value = *kernel.parameter(path);
        kernel = kernel.with(path,
                             path.ends_with(".gamma") ? value / factor : value * std::sqrt(factor));
    }
    return kernel;
}

/// A kernel is too narrow if its landmarks cannot cover the samples, or if a cluster is just a few
/// stray samples that it joins to nothing else.
bool is_too_narrow(const KernelSpectralModel& model, Index clusters) {
    const Index count = std::ssize(model.labels());
    const Index least = std::min(std::max<Index>(4, count / 100), count / (4 * clusters));
    return model.summary().approximation_error.value_or(0) > 0.2 ||
           std::ranges::min(cluster_sizes(model.labels(), clusters)) < least;
}

/// Whether next to no affinity crosses between the clusters.
bool is_clean_cut(const KernelSpectralModel& model) {
    return model.eigenvalues().back() > 1 - 1e-4;
}

} // namespace
} // namespace spectral
} // namespace detail

KernelSpectralModel KernelSpectralClustering::fit(const Gram& gram, const Control& control) const {
    using namespace detail;
    check_options(*this);
    // The default γ spans the whole data, and would join clusters that wind around each other.
    const std::vector<std::string> widths = spectral::default_widths(gram.kernel());
    Kernel kernel = gram.kernel();
    for (const std::string& path : widths) {
        kernel = with_neighbour_width(kernel, path);
    }
    const Run run(control);
    const auto next_control = [&] { return run.nested(1, "clustering", [] { return 0.0; }); };
    const auto narrow = widths.empty() ? std::nullopt : with_kernel(gram, kernel, control);
    if (!narrow) {
        return spectral::cluster(*this, gram, control);
    }
    const auto fit_widened = [&](double factor) {
        const Kernel own = spectral::widened(narrow->kernel(), widths, factor);
        return spectral::cluster(*this, *with_kernel(gram, own, next_control()), next_control());
    };
    // The wider kernel has the wider gaps between its eigenvalues, so it is tried first.
    KernelSpectralModel model = fit_widened(3);
    until_stopped(run, [&] {
        const bool must_widen = spectral::is_too_narrow(model, clusters);
        for (const double factor : must_widen                      ? std::vector{9.0, 27.0, 81.0}
                                   : spectral::is_clean_cut(model) ? std::vector<double>()
                                                                   : std::vector{1.0}) {
            if (const KernelSpectralModel other = fit_widened(factor);
                !spectral::is_too_narrow(other, clusters)) {
                model = other;
                break;
            }
        }
    });
    return model;
}

const std::vector<Label>& KernelSpectralModel::labels() const {
    return detail::impl(*this).as<detail::spectral::State>().labels;
}

const std::vector<double>& KernelSpectralModel::eigenvalues() const {
    return detail::impl(*this).as<detail::spectral::State>().eigenvalues;
}

} // namespace mercer
