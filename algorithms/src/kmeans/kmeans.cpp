#include "algorithms.hpp"
#include "kmeans/sums.hpp"
#include "supervision.hpp"

#include <mercer/algorithms/kmeans.hpp>
#include <mercer/detail/require.hpp>

namespace mercer {
namespace detail {
namespace kmeans {
namespace {

struct State {
    Indices labels;                 ///< Of the training samples. Empty at low rank.
    std::vector<double> objectives; ///< After each iteration of the best start.

    static void fields(auto& self, auto& field) {
        field("labels", self.labels);
        field("objectives", self.objectives);
    }
};

using Assignment = std::vector<std::int32_t>;

struct Restart {
    Generator random;
    Assignment members; ///< The cluster whose sum each sample is in; −1 for none.
    Assignment nearest;
    arma::vec distances;    ///< Squared, to the nearest mean.
    arma::vec masses = {};  ///< Each cluster's weight.
    arma::vec squares = {}; ///< ‖μ‖²
    std::vector<double> objectives = {};
    double gap = 1;
};

class Lloyd {
public:
    Lloyd(const KernelKMeans& options, const GramNode& gram, const Weights& weights, const Run& run)
        : options_(options), gram_(gram), peers_(gram.peers()), weights_(weights), run_(run),
          n_(gram.size()), k_(options.clusters), own_(diagonal(gram, run)) {
        rounding_ = 1e-13 * std::ranges::max(peers_.gather(
                                std::array{own_.is_empty() ? 0 : arma::abs(own_).max()}));
    }

    /// Runs restarts side by side, and keeps the best state seen in `best`.
    void run(Index first, Index count, std::optional<Restart>& best) {
        restarts_.clear();
        for (Index r = first; r < first + count; ++r) {
            run_.check();
            restarts_.push_back({Generator(run_.seed() * 1'000'003 + r), Assignment(n_, -1),
                                 Assignment(n_), arma::vec(n_, arma::fill::value(arma::datum::inf)),
                                 arma::zeros(k_)});
        }
        for (Index cluster = 0; cluster < k_; ++cluster) {
            seed(cluster);
        }
        Sums sums(gram_, count * k_, run_);
        for (Indices active = sequence(count); !active.empty();) {
            move_members(active, sums);
            assign(active, sums);
            const Restart& leader = restarts_[std::ranges::min(
                active, {}, [&](Index r) { return restarts_[r].objectives.back(); })];
            if (!best || leader.objectives.back() <= best->objectives.back() * (1 + 1e-12)) {
                best = {leader.random, leader.members, leader.nearest,    {},
                        leader.masses, leader.squares, leader.objectives, leader.gap};
            }
            std::erase_if(active, [&](Index r) {
                return restarts_[r].gap <= options_.tolerance ||
                       std::ssize(restarts_[r].objectives) >= options_.max_iterations.value_or(300);
            });
            run_.report("clustering", static_cast<double>(first + count - std::ssize(active)) /
                                          static_cast<double>(options_.restarts));
        }
    }

private:
    double checked_distance(double squared) const {
        if (squared < -1e8 * rounding_ && !gram_.is_valid()) {
            refuse_indefinite("k-means");
        }
        return squared > rounding_ ? squared : 0;
    }

    /// A sample drawn by weight × squared distance, if it is this process's.
    std::optional<Index> draw(Restart& restart, bool is_first) const {
        arma::vec cumulative(n_ + 1, arma::fill::zeros);
        for (Index i = 0; i < n_; ++i) {
            cumulative[i + 1] = cumulative[i] + weights_[i] * (is_first ? 1 : restart.distances[i]);
        }
        const arma::vec ends =
            arma::cumsum(arma::vec(peers_.gather(std::array{cumulative.back()})));
        const double point = restart.random.uniform() * ends.back() -
                             (peers_.own() > 0 ? ends[peers_.own() - 1] : 0);
        if (point < 0 || point >= cumulative.back()) {
            return {};
        }
        return std::upper_bound(cumulative.begin(), cumulative.end(), point) - cumulative.begin() -
               1;
    }

    /// One step of k-means++ for every restart.
    void seed(Index cluster) {
        const Index count = std::ssize(restarts_);
        Indices rows;
        Coefficients amounts;
        arma::vec found(count, arma::fill::zeros);
        for (Index r = 0; r < count; ++r, amounts.end_output()) {
            run_.check();
            if (const auto row = draw(restarts_[r], cluster == 0)) {
                amounts.add(std::ssize(rows), 1);
                rows.push_back(*row);
                found[r] = 1;
            }
        }
        found = peers_.sum(found);
        Sums seeds(gram_, count, run_);
        seeds.add(rows, amounts);
        seeds.visit(to_uvec(sequence(count)), 0,
                    [&](Index i, const double* products, double*, double*) {
                        for (Index r = 0; r < count; ++r) {
                            const double distance =
                                checked_distance(own_[i] - 2 * products[r] + seeds.squares()[r]);
                            if (found[r] > 0 && distance + rounding_ < restarts_[r].distances[i]) {
                                restarts_[r].distances[i] = distance;
                                restarts_[r].nearest[i] = static_cast<std::int32_t>(cluster);
                            }
                        }
                    });
    }

    arma::vec weigh(const Assignment& clusters) const {
        arma::vec masses(k_, arma::fill::zeros);
        for (Index i = 0; i < n_; ++i) {
            masses[clusters[i]] += weights_[i];
        }
        return peers_.sum(masses);
    }

    /// Gives each empty cluster the farthest sample, which can only lower the objective.
    void fill_empty(Restart& restart) const {
        restart.masses = weigh(restart.nearest);
        for (Index turn = 0; turn < k_ && restart.masses.min() == 0; ++turn) {
            Index farthest = 0;
            double distance = 0;
            for (Index i = 0; i < n_; ++i) {
                if (weights_[i] > 0 && restart.distances[i] > distance) {
                    distance = restart.distances[farthest = i];
                }
            }
            const arma::vec offers(peers_.gather(std::array{distance}));
            if (offers.max() == 0) {
                return;
            }
            if (static_cast<Index>(offers.index_max()) == peers_.own()) {
                restart.nearest[farthest] = static_cast<std::int32_t>(restart.masses.index_min());
                restart.distances[farthest] = 0;
            }
            restart.masses = weigh(restart.nearest);
        }
    }

    /// Updates the sums from the samples that have changed cluster.
    void move_members(const Indices& active, Sums& sums) {
        for (const Index r : active) {
            run_.check();
            fill_empty(restarts_[r]);
        }
        // The changes are listed a part at a time. Each takes about a hundred bytes.
        const Index rows_at_once =
            std::clamp<Index>(run_.batch_bytes() / 50 / std::ssize(active), 256, 1 << 17);
        const Index turns = -peers_.least(-divide_up(n_, rows_at_once));
        for (Index turn = 0; turn < turns; ++turn) {
            run_.check();
            Indices rows;
            Coefficients by_row;
            for (Index i = n_ * turn / turns; i < n_ * (turn + 1) / turns; ++i) {
                for (const Index r : active) {
                    const Index from =
                        std::exchange(restarts_[r].members[i], restarts_[r].nearest[i]);
                    if (from != restarts_[r].nearest[i] && weights_[i] > 0) {
                        by_row.add(r * k_ + restarts_[r].nearest[i], weights_[i]);
                        if (from >= 0) {
                            by_row.add(r * k_ + from, -weights_[i]);
                        }
                    }
                }
                if (std::ssize(by_row.rows) > by_row.starts.back()) {
                    rows.push_back(i);
                    by_row.end_output();
                }
            }
            sums.add(rows, transpose(by_row, std::ssize(restarts_) * k_));
        }
    }

    void assign(const Indices& active, const Sums& sums) {
        Indices columns;
        std::vector<double> scales; // the distance is ‖φ‖² + scale·(φ·m) + ‖μ‖²
        for (const Index r : active) {
            Restart& restart = restarts_[r];
            restart.squares =
                sums.squares().subvec(r * k_, r * k_ + k_ - 1) / arma::square(restart.masses);
            restart.squares(arma::find(restart.masses == 0)).fill(arma::datum::inf);
            for (Index c = 0; c < k_; ++c) {
                columns.push_back(r * k_ + c);
                scales.push_back(restart.masses[c] > 0 ? -2 / restart.masses[c] : 0);
            }
        }
        const auto choose = [&](Index i, const double* products, double*, double* tallies) {
            const double* scale = scales.data();
            for (const Index r : active) {
                Restart& restart = restarts_[r];
                double least = arma::datum::inf;
                std::int32_t nearest = 0;
                for (std::int32_t c = 0; c < k_; ++c) {
                    const double distance = restart.squares[c] + *scale++ * *products++;
                    nearest = distance < least ? c : nearest;
                    least = std::min(least, distance);
                }
                restart.nearest[i] = nearest;
                restart.distances[i] = checked_distance(own_[i] + least);
                *tallies++ += weights_[i] * restart.distances[i];
                *tallies++ += nearest != restart.members[i] ? weights_[i] : 0;
            }
        };
        const arma::vec tallies = sums.visit(to_uvec(columns), 2 * std::ssize(active), choose);
        for (Index at = 0; const Index r : active) {
            Restart& restart = restarts_[r];
            const double objective = tallies[at++];
            const bool has_moved = tallies[at++] > 0 && objective > 0;
            restart.gap = !has_moved ? 0
                          : restart.objectives.empty()
                              ? 1
                              : std::max(restart.objectives.back() / objective - 1, 0.0);
            restart.objectives.push_back(objective);
        }
    }

    const KernelKMeans& options_;
    const GramNode& gram_;
    const Peers& peers_;
    const Weights& weights_;
    const Run& run_;
    Index n_;
    Index k_;
    arma::vec own_;
    double rounding_ = 0; ///< Squared distances under this are 0.
    std::vector<Restart> restarts_;
};

/// Empty clusters are left out, and the others renumbered.
void describe(const Restart& best, const GramNode& gram, const Weights& weights, ModelData& model) {
    Indices numbers;
    Combination functions{sequence(gram.size()), {}, {}};
    for (arma::uword c = 0; c < best.masses.n_elem; ++c) {
        numbers.push_back(std::ssize(functions.offsets));
        if (best.masses[c] > 0) {
            functions.offsets.push_back(-best.squares[c] / 2);
        }
    }
    Coefficients by_row;
    Indices labels;
    for (Index i = 0; i < gram.size(); ++i, by_row.end_output()) {
        if (weights[i] > 0) {
            by_row.add(numbers[best.members[i]], weights[i] / best.masses[best.members[i]]);
        }
        if (gram.features() == nullptr) {
            labels.push_back(numbers[best.nearest[i]]);
        }
    }
    model.classes = sequence(std::ssize(functions.offsets));
    functions.coefficients = transpose(by_row, std::ssize(model.classes));
    model.expansions = {gram.expand(std::move(functions))};
    model.state = State{std::move(labels), best.objectives};
}

void check_model(const ModelData& model) {
    require_consistent(std::ssize(model.classes) == model.outputs(), "clusters");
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
                return Facts{{"clusters", std::ssize(model.classes())}};
            },
        .decide = decide_highest,
    };
    return row;
}

} // namespace detail

KMeansModel KernelKMeans::fit(const Gram& gram, std::span<const double> given,
                              const Control& control) const {
    using namespace detail;
    check_options(*this);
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
    const ProductPlan plan = features != nullptr || impl(gram).traits().cycles > 30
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
               .method = fmt::format("Lloyd's algorithm on {} restarts, {} at a time; {}", restarts,
                                     batch, plan.method)};
    if (std::ssize(model.classes) < clusters) {
        summary.warnings.push_back(fmt::format(
            "there are only {0} distinct points, so there are {0} clusters", model.classes.size()));
    } else if (const auto warning = near_identity_warning(impl(gram), whole.unstoppable())) {
        summary.warnings.push_back(*warning);
    }
    return KMeansModel(finish_model(std::move(model), impl(gram)));
}

const std::vector<Label>& KMeansModel::labels() const {
    return detail::impl(*this).as<detail::kmeans::State>().labels;
}

const std::vector<double>& KMeansModel::objectives() const {
    return detail::impl(*this).as<detail::kmeans::State>().objectives;
}

} // namespace mercer
