#include "kmeans/lloyd.hpp"

namespace mercer::detail::kmeans {

Lloyd::Lloyd(const KernelKMeans& options, const GramNode& gram, const Weights& weights,
             const Run& run)
    : options_(options), gram_(gram), peers_(gram.peers()), weights_(weights), run_(run),
      n_(gram.size()), k_(options.clusters), own_(diagonal(gram, run)) {
    rounding_ = 1e-13 * std::ranges::max(
                            peers_.gather(std::array{own_.is_empty() ? 0 : arma::abs(own_).max()}));
}

Index Lloyd::coreset_size() const {
    const Index size = std::max<Index>(1 << 15, 1024 * k_);
    return gram_.features() != nullptr && peers_.share(n_).total >= 3 * size ? size : 0;
}

void Lloyd::run(Index first, Index count, std::optional<Restart>& best) {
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
    if (coreset_size() > 0) {
        compete_on_coreset();
    }
    iterate(best, [&](Index ended) {
        const Index running = std::ssize(restarts_) - ended;
        run_.report("clustering", static_cast<double>(first + count - running) /
                                      static_cast<double>(options_.restarts));
    });
}

void Lloyd::compete_on_coreset() {
    const Coreset coreset = draw_coreset(restarts_, weights_, k_, coreset_size(), peers_, run_);
    const Gram gram =
        make_feature_gram(gram_.features()->subset(coreset.rows), *gram_.approximation());
    const Weights weights(coreset.weights, impl(gram));
    Lloyd small(options_, impl(gram), weights, run_);
    for (const Restart& restart : restarts_) {
        small.restarts_.push_back({restart.random, Assignment(small.n_, -1),
                                   gather(restart.nearest, coreset.rows),
                                   restart.distances(to_uvec(coreset.rows)), arma::zeros(k_)});
    }
    std::optional<Restart> unused;
    const Sums sums = small.iterate(unused, [&](Index) { run_.report("clustering", 0); });
    for (std::size_t r = 0; r < restarts_.size(); ++r) {
        restarts_[r].masses = small.restarts_[r].masses;
    }
    assign(sequence(std::ssize(restarts_)), sums.over(gram_));
    std::iter_swap(restarts_.begin(),
                   std::ranges::min_element(
                       restarts_, {}, [](const Restart& own) { return own.objectives.back(); }));
    restarts_.erase(restarts_.begin() + 1, restarts_.end());
    restarts_[0].objectives.clear();
}

Sums Lloyd::iterate(std::optional<Restart>& best, const std::function<void(Index)>& report) {
    Sums sums(gram_, std::ssize(restarts_) * k_, run_);
    for (Indices active = sequence(std::ssize(restarts_)); !active.empty();) {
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
        report(std::ssize(restarts_) - std::ssize(active));
    }
    return sums;
}

double Lloyd::checked_distance(double squared) const {
    if (squared < -1e8 * rounding_ && !gram_.is_valid()) {
        refuse_indefinite("k-means");
    }
    return squared > rounding_ ? squared : 0;
}

std::optional<Index> Lloyd::draw(Restart& restart, bool is_first) const {
    arma::vec cumulative(n_ + 1, arma::fill::zeros);
    for (Index i = 0; i < n_; ++i) {
        cumulative[i + 1] = cumulative[i] + weights_[i] * (is_first ? 1 : restart.distances[i]);
    }
    const arma::vec ends = arma::cumsum(arma::vec(peers_.gather(std::array{cumulative.back()})));
    const double point =
        restart.random.uniform() * ends.back() - (peers_.own() > 0 ? ends[peers_.own() - 1] : 0);
    if (point < 0 || point >= cumulative.back()) {
        return {};
    }
    return std::upper_bound(cumulative.begin(), cumulative.end(), point) - cumulative.begin() - 1;
}

void Lloyd::seed(Index cluster) {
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

arma::vec Lloyd::weigh(const Assignment& clusters) const {
    arma::vec masses(k_, arma::fill::zeros);
    for (Index i = 0; i < n_; ++i) {
        masses[clusters[i]] += weights_[i];
    }
    return peers_.sum(masses);
}

void Lloyd::fill_empty(Restart& restart) const {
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

void Lloyd::move_members(const Indices& active, Sums& sums) {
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
                const Index from = std::exchange(restarts_[r].members[i], restarts_[r].nearest[i]);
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

void Lloyd::assign(const Indices& active, const Sums& sums) {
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

} // namespace mercer::detail::kmeans
