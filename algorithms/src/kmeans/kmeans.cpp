#include "algorithms.hpp"
#include "kmeans/lloyd.hpp"
#include "kmeans/sizes.hpp"

#include <mercer/algorithms/kmeans.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace kmeans {
namespace {

struct State {
    Indices labels;                 ///< Of the training samples. Empty at low rank.
    std::vector<double> objectives; ///< After each iteration of the best start.
    Indices sizes = {};
    bool is_altered = false; ///< The Gram was centred or repaired, so k(x, x) is not its diagonal.

    static void fields(auto& self, auto& field) {
        field("labels", self.labels);
        field("objectives", self.objectives);
        field.unless_empty("sizes", self.sizes);
        field.marker("altered", self.is_altered);
    }
};

/// The clusters in the order of their first members, over all processes. A cluster is repeated for
/// each process that has members of it.
std::vector<double> order_of_appearance(const Restart& restart, const Weights& weights,
                                        const Peers& peers) {
    std::vector<bool> is_met(restart.masses.n_elem);
    std::vector<double> order;
    for (Index i = 0; i < weights.size(); ++i) {
        if (const std::int32_t cluster = restart.members[i]; weights[i] > 0 && !is_met[cluster]) {
            is_met[cluster] = true;
            order.push_back(cluster);
        }
    }
    return peers.gather(order);
}

/// Restarts that find the same clusters number them differently, and rounding alone decides which
/// of those wins. So the clusters are renumbered as the samples meet them, without the empty ones.
void describe(const Restart& best, const GramNode& gram, const Weights& weights, ModelData& model) {
    Indices numbers(best.masses.n_elem, -1);
    Combination functions{sequence(gram.size()), {}, {}};
    for (const double met : order_of_appearance(best, weights, gram.peers())) {
        if (const auto cluster = static_cast<Index>(met); numbers[cluster] < 0) {
            numbers[cluster] = std::ssize(functions.offsets);
            functions.offsets.push_back(-best.squares[cluster] / 2);
        }
    }
    Coefficients by_row;
    Indices labels;
    std::vector<double> sizes(functions.offsets.size());
    for (Index i = 0; i < gram.size(); ++i, by_row.end_output()) {
        if (weights[i] > 0) {
            by_row.add(numbers[best.members[i]], weights[i] / best.masses[best.members[i]]);
            ++sizes[numbers[gram.features() == nullptr ? best.nearest[i] : best.members[i]]];
        }
        if (gram.features() == nullptr) {
            labels.push_back(numbers[best.nearest[i]]);
        }
    }
    model.classes = sequence(std::ssize(functions.offsets));
    functions.coefficients = transpose(by_row, std::ssize(model.classes));
    model.expansions = {gram.expand(std::move(functions))};
    gram.peers().add(sizes);
    model.state = State{std::move(labels),
                        best.objectives,
                        {sizes.begin(), sizes.end()},
                        !gram.samples() && gram.features() == nullptr};
}

void check_model(const ModelData& model) {
    require_consistent(std::ssize(model.classes) == model.outputs(), "clusters");
    require_positions(model.as<State>().labels, model.outputs());
}

} // namespace
} // namespace kmeans

const Algorithm& row_of(const KernelKMeans& /*options*/) {
    static const Algorithm row{
        .name = "kmeans",
        .output = Output::clusters,
        .interface = interface_of<KernelKMeans>(),
        .options = {option("clusters", &KernelKMeans::clusters, above_zero, "how many to find"),
                    restarts_option<KernelKMeans>(), tolerance_option<KernelKMeans>(zero_or_more),
                    iterations_option<KernelKMeans>()},
        .takes_weights = true,
        .takes_shards = true,
        .state = state_format<kmeans::State>,
        .check = kmeans::check_model,
        .describe =
            [](const Model& model) {
                return Facts{{"clusters", std::ssize(model.classes())},
                             {"cluster_sizes", KMeansModel(model).sizes()}};
            },
        .decide = decide_highest,
    };
    return row;
}

} // namespace detail

KMeansModel KernelKMeans::fit(const Gram& given_gram, std::span<const double> given,
                              const Control& control) const {
    using namespace detail;
    check_options(*this);
    const Gram gram = without_large_offsets(given_gram, control);
    const Weights weights(given, impl(gram));
    const Peers& peers = impl(gram).peers();
    const Index total = peers.share(gram.size()).total;
    if (clusters > total) {
        fail("{} clusters are asked for, but there are only {} samples", clusters, total);
    }
    // A restart has its sums, and two clusters and a distance for each sample.
    const Features* const features = impl(gram).features();
    const auto n = static_cast<double>(gram.size());
    const double each =
        16 * n +
        8 * static_cast<double>(clusters) *
            (features != nullptr ? 8.0 * static_cast<double>(features->rank() + 32) : n + 32);
    const Run whole =
        start_run(control, impl(gram), "this k-means", {.held = 104 * n, .later = each});
    require_semidefinite("k-means", impl(gram), whole);
    // Beyond a few dozen side by side, restarts gain nothing, and a stop would find none finished.
    const Index batch = peers.least(
        std::clamp<Index>(static_cast<Index>(static_cast<double>(whole.memory()) / 2 / each), 1,
                          std::min<Index>(restarts, 32)));
    const Reservation for_restarts =
        whole.reserve(static_cast<double>(batch) * each, "this k-means");
    // An exact fit reads each row about three times, so only a very costly kernel is worth storing.
    const ProductPlan plan = features != nullptr || entry_cycles(impl(gram), whole) > 30
                                 ? plan_products(gram, whole)
                                 : ProductPlan{gram, "Gram streamed"};

    kmeans::Lloyd lloyd(*this, impl(plan.gram), weights, whole);
    std::optional<kmeans::Restart> best;
    const auto stopped = until_stopped(whole, [&] {
        for (Index first = 0; first < restarts; first += batch) {
            lloyd.run(first, std::min(batch, restarts - first), best);
        }
    });
    if (!best) {
        whole.check();
    }

    ModelData model{.algorithm = &row_of(KernelKMeans())};
    kmeans::describe(*best, impl(plan.gram), weights, model);
    Summary& summary = model.summary;
    summary = {.stop_reason = stopped.value_or(
                   best->gap <= tolerance ? StopReason::converged : StopReason::iteration_limit),
               .objective = best->objectives.back(),
               .gap = best->gap,
               .iterations = std::ssize(best->objectives),
               .method = fmt::format(
                   "Lloyd's algorithm on {} restarts, {} at a time{}; {}", restarts, batch,
                   lloyd.coreset_size() > 0 ? ", of which the best on a coreset goes on" : "",
                   plan.method)};
    if (std::ssize(model.classes) < clusters) {
        summary.warnings.push_back(fmt::format(
            "there are only {0} distinct points, so there are {0} clusters", model.classes.size()));
    } else if (const auto warning = near_identity_warning(impl(gram), whole)) {
        summary.warnings.push_back(*warning);
    }
    if (const auto warning = lopsided_warning(model.as<kmeans::State>().sizes)) {
        summary.warnings.push_back(*warning);
    }
    return KMeansModel(finish_model(std::move(model), impl(gram), whole));
}

const std::vector<Label>& KMeansModel::labels() const {
    return detail::impl(*this).as<detail::kmeans::State>().labels;
}

std::vector<Index> KMeansModel::sizes() const {
    const auto& state = detail::impl(*this).as<detail::kmeans::State>();
    return state.sizes.empty() && !state.labels.empty()
               ? detail::cluster_sizes(state.labels, std::ssize(classes()))
               : state.sizes;
}

arma::mat KMeansModel::distances(const Samples& x, const Control& control) const {
    using namespace detail;
    if (impl(*this).as<kmeans::State>().is_altered) {
        fail("the Gram was centred or repaired, so a new sample's distances cannot be measured");
    }
    arma::mat squares = -2 * expansion()(x, control);
    if (x.size() > 0) { // a model on Fourier features holds their frequencies, not samples
        const Run run(control);
        const BoundKernel own = core_form(kernel()) == Form::frequencies
                                    ? BoundKernel(impl(kernel()).operands[0], x, run)
                                    : impl(expansion()).basis().on(x, run);
        squares.each_col() += arma::vec(own.diagonal(sequence(x.size())));
    }
    return arma::sqrt(arma::clamp(squares, 0, arma::datum::inf));
}

const std::vector<double>& KMeansModel::objectives() const {
    return detail::impl(*this).as<detail::kmeans::State>().objectives;
}

} // namespace mercer
