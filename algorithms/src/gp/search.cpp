#include "gp/search.hpp"

#include "gp/ascent.hpp"
#include "gp/subsets.hpp"

#include <mercer/detail/kernel_origin.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail::gp {
namespace {

/// What each of the first starts may spend, before the best goes on.
constexpr Index race_evaluations = 8;
/// What a brisk search spends on each subset.
constexpr Index brisk_evaluations = 10;
/// How many of the scanned points join that race. On a series or a map, each length at which the
/// targets vary has a peak of its own, so more do.
constexpr Index scanned_racers = 1;
constexpr Index scanned_racers_in_few_dimensions = 4;
/// A lead in the log likelihood that shows the user's values to be well chosen.
constexpr double decisive_lead = 10;
/// The stage of the dense patches, which are no fair sample, and so give no model.
constexpr Index side_stage = -1;

bool is_near(const arma::vec& a, const arma::vec& b) { return arma::abs(a - b).max() < 0.5; }

class Search {
public:
    Search(const Data& data, const Indices& order, const ParameterSpace& space, const Prior& prior,
           const GaussianProcess& options, Pace pace, const Run& run)
        : space_(space), prior_(prior), options_(options), is_brisk_(pace == Pace::brisk),
          run_(run), stages_(nested_subsets(data, order, space.size(), pace)),
          box_{space.lower(), space.upper()} {
        if (is_brisk_) { // each of p lengths moves the kernel little, and so takes steps √p times
                         // as long
            box_.strides.ones(space.size());
            for (const Indices& group : space.length_groups()) {
                box_.strides(to_uvec(group)).fill(std::sqrt(group.size()));
            }
        }
    }

    void run() {
        Generator random(run_.seed() + 1);
        for (start_ = 0; start_ < options_.restarts; ++start_) {
            climb_stages(start_ == 0 ? space_.given() : space_.random_point(random));
        }
        if (!best) {
            std::rethrow_exception(failure_);
        }
    }

    std::optional<Trial> best;         ///< Of the last stage that has been reached.
    std::optional<Trial> best_scanned; ///< For a stop that comes before the first ascent.
    Index evaluations = 0;

private:
    void climb_stages(const arma::vec& start) {
        const bool is_first = start_ == 0;
        enter(0, stages_[0]);
        std::vector<arma::vec> known = {start, is_first ? explore(start)
                                                        : climb_past_plateau(start).point};
        if (is_first && stages_.size() > 1) {
            if (auto patches = neighbouring_rows(*stages_.back(), stages_[0]->size())) {
                enter(side_stage, std::make_shared<const Data>(std::move(*patches)));
                known.insert(known.begin() + 1, explore(start));
            }
        }
        for (Index stage = 1; stage < std::ssize(stages_); ++stage) {
            enter(stage, stages_[stage]);
            const ScoredPoint leader = best_of(known);
            // More samples may show detail that looked like noise, or a feature that looked idle.
            const arma::vec from =
                is_first && space_.explains_little(leader.point) ? race(leader.point)
                : data_->landmarks.empty() && !is_brisk_         ? space_.reopened(leader.point)
                                                                 : leader.point;
            Summit end = climb_past_plateau(from);
            if (end.score < leader.score - leader_error_) {
                end = climb_past_plateau(leader.point);
            }
            known.push_back(end.point);
        }
    }

    void enter(Index stage, std::shared_ptr<const Data> data) {
        inference_.reset();
        stage_ = stage;
        data_ = std::move(data);
        inference_ = make_inference(*data_, run_);
        stage_evaluations_ = 0;
    }

    /// Climbs from the winner of a race. Terms of a sum tend to settle on one length, so it then
    /// tries each on detail that has been taken for noise, for as long as that helps.
    arma::vec explore(const arma::vec& start) {
        const arma::vec winner = race(start);
        const bool is_well_chosen = arma::all(winner == start);
        ScoredPoint peak = climb_past_plateau(winner);
        for (Index round = 0; round < 3 && !is_well_chosen; ++round) {
            const ScoredPoint other = fastest_of(leaders_of(space_.scan_for_detail(peak.point)));
            if (!(other.score > peak.score)) {
                break;
            }
            peak = climb_past_plateau(other.point);
        }
        return peak.point;
    }

    /// The best point after a few steps from each of: `given`, which may lie on a plateau; the
    /// typical values; and the best of a scan over shorter lengths and less noise. If `given`
    /// beats that whole scan as it is, there is no race.
    arma::vec race(const arma::vec& given) {
        std::vector<ScoredPoint> racers = leaders_of(space_.scan());
        const ScoredPoint own = at_best_variance(given);
        const bool is_chosen = !is_near(given, space_.typical());
        if (racers.empty() || (is_chosen && own.score > racers[0].score + decisive_lead)) {
            return given;
        }
        racers.insert(racers.begin(), {{given}, {space_.typical()}});
        const ScoredPoint winner = fastest_of(racers);
        return winner.point.is_empty() ? given : winner.point;
    }

    /// The best point of each group, for the few best groups, in falling order.
    std::vector<ScoredPoint> leaders_of(const Scan& groups) {
        std::vector<ScoredPoint> leaders;
        for (const std::vector<arma::vec>& group : groups) {
            leaders.push_back(best_of(group));
        }
        std::ranges::stable_sort(leaders, std::greater(), &ScoredPoint::score);
        const Index most =
            has_few_dimensions(*data_) ? scanned_racers_in_few_dimensions : scanned_racers;
        leaders.resize(std::min(most, std::ssize(leaders)));
        return leaders;
    }

    /// The best end of a few steps from each. One that is near an earlier one is left out.
    ScoredPoint fastest_of(const std::vector<ScoredPoint>& racers) {
        ScoredPoint winner;
        for (auto racer = racers.begin(); racer != racers.end(); ++racer) {
            const bool is_new = std::none_of(racers.begin(), racer, [&](const ScoredPoint& other) {
                return is_near(other.point, racer->point);
            });
            if (const Summit end = is_new ? climb(racer->point, race_evaluations) : Summit();
                end.score > winner.score) {
                winner = end;
            }
        }
        return winner;
    }

    /// The latest comes first, since an iterated likelihood keeps its first point's preconditioner.
    ScoredPoint best_of(const std::vector<arma::vec>& points) {
        leader_error_ = 0;
        ScoredPoint leader{points.back()};
        for (auto point = points.rbegin(); point != points.rend(); ++point) {
            if (const ScoredPoint own = at_best_variance(*point); own.score > leader.score) {
                leader = own;
            }
        }
        return leader;
    }

    /// Scores a point without its gradient. Multiplying the kernel and the noise by one factor has
    /// a known effect, so if that is free, the result has the best factor.
    ScoredPoint at_best_variance(const arma::vec& point) {
        const std::optional<Evaluation> found = evaluate(point, nullptr);
        if (!found) {
            return {point};
        }
        if (!best && (!best_scanned || found->value > best_scanned->score)) {
            best_scanned = Trial{point, data_, stage_, *found, found->value};
        }
        leader_error_ = std::max(leader_error_, 3 * found->standard_error);
        const auto count = static_cast<double>(data_->y.n_elem);
        const double squares = arma::accu(found->squares);
        const double factor = space_.nearest_factor(point, squares / count);
        const double gain = (squares * (1 - 1 / factor) - count * std::log(factor)) / 2;
        const arma::vec moved = space_.multiplied(point, factor);
        return {moved, found->value + gain + prior_.log_density(moved)};
    }

    /// A noise that is far too small has almost no slope in its logarithm, so an ascent can end
    /// there. This one then raises the noise for as long as that helps, and climbs again.
    Summit climb_past_plateau(const arma::vec& start) {
        const Summit end = climb(start);
        leader_error_ = 0;
        ScoredPoint noisier = end;
        while (space_.has_slight_noise(noisier.point)) {
            const ScoredPoint next = at_best_variance(space_.with_more_noise(noisier.point));
            if (!(next.score > noisier.score + leader_error_)) {
                break;
            }
            noisier = next;
        }
        return noisier.score > end.score ? climb(noisier.point) : end;
    }

    Summit climb(const arma::vec& start, Index most = std::numeric_limits<Index>::max()) {
        // A subset's optimum is only a start, so it need not be found closely.
        const bool is_last = data_ == stages_.back();
        most = is_brisk_ && !is_last ? std::min(most, brisk_evaluations) : most;
        watch_ = {};
        const AscentLimits limits{
            .evaluations = std::min(most, options_.max_iterations.value_or(default_evaluations)),
            .observations = static_cast<double>(data_->y.n_elem),
            .tolerance = options_.tolerance * (is_last ? 1 : 100),
            .is_late = [&] { return is_brisk_ && is_last && watch_.has_levelled_off(); }};
        const Summit end =
            ascend([this](const arma::vec& point) { return slope_at(point); }, start, box_, limits);
        if (best && best->data == data_ && best->score == end.score) {
            best->stop_reason = end.stop_reason;
            best->gap = end.gap;
        }
        return end;
    }

    /// Also keeps the best trial, so that a stop loses nothing.
    std::optional<Slope> slope_at(const arma::vec& point) {
        std::optional<Evaluation> found = evaluate(point, &space_.wanted());
        if (!found) {
            return {};
        }
        // While the noise takes everything, the errors are level because nothing is found yet.
        if (found->leave_one_out_error && !space_.explains_little(point)) {
            watch_.see(*found->leave_one_out_error);
        }
        Slope slope{found->value, space_.gradient(point, *found), found->standard_error};
        slope.score += prior_.log_density(point, &slope.gradient);
        const bool is_better =
            !best || stage_ > best->stage || (stage_ == best->stage && slope.score > best->score);
        if (is_better && stage_ != side_stage) {
            best = Trial{point, data_, stage_, std::move(*found), slope.score};
        }
        return slope;
    }

    /// Nothing if the kernel overflows, or is indefinite, at that point.
    std::optional<Evaluation> evaluate(const arma::vec& point, const std::vector<bool>* wanted) {
        const double within = 1 - std::exp(-static_cast<double>(stage_evaluations_++) / 20);
        const double part = (stage_ == side_stage ? 1 : static_cast<double>(stage_) + within) /
                            static_cast<double>(stages_.size());
        run_.report("learning",
                    (static_cast<double>(start_) + part) / static_cast<double>(options_.restarts));
        run_.check();
        ++evaluations;
        const Hyperparameters hyperparameters = space_.at(point);
        try {
            Evaluation found = inference_->evaluate(hyperparameters, wanted);
            require_decomposable(std::isfinite(found.value) && found.gradient.is_finite());
            return found;
        } catch (const OverBudget&) {
            throw;
        } catch (const DataError&) {
            failure_ = failure_ ? failure_ : std::current_exception();
            return {};
        }
    }

    const ParameterSpace& space_;
    const Prior& prior_;
    const GaussianProcess& options_;
    bool is_brisk_;
    const Run& run_;
    Stages stages_;
    Box box_;
    ErrorWatch watch_;
    Index start_ = 0;
    Index stage_ = 0;
    std::shared_ptr<const Data> data_; ///< That stage's.
    std::unique_ptr<Inference> inference_;
    Index stage_evaluations_ = 0;
    double leader_error_ = 0;    ///< How far an estimate may overstate the score of `best_of`.
    std::exception_ptr failure_; ///< The first.
};

} // namespace

Learned learn(const Data& data, const Indices& order, const ParameterSpace& space,
              const Prior& prior, const GaussianProcess& options, const Run& run, Pace pace) {
    Search search(data, order, space, prior, options, pace, run);
    const auto stopped = until_stopped(run, [&] { search.run(); });
    if (!search.best) {
        search.best = search.best_scanned;
    }
    if (!search.best) {
        run.check();
    }
    Trial& best = search.best.value();
    Summary summary{
        .stop_reason = stopped.value_or(best.stop_reason),
        .gap = best.gap,
        .iterations = search.evaluations,
        .method = fmt::format("L-BFGS on {} parameters and {} samples{}{}", space.size(),
                              best.data->size(), prior.has_weight() ? ", with priors" : "",
                              pace == Pace::brisk ? ", while the leave-one-out error fell" : "")};
    if (const auto warning = space.bound_warning(best.point)) {
        summary.warnings.push_back(*warning);
    }
    if (!stopped && space.explains_little(best.point)) {
        summary.warnings.emplace_back("the noise takes most of the targets' variance: if there is "
                                      "a signal, try restarts or another kernel");
    }
    return {std::move(best), std::move(summary), stopped.has_value()};
}

Kernel starting_kernel(const Kernel& given, const Data& data, const GaussianProcess& options) {
    if (!data.has_intercept || is_all_fixed(options) || !has_movable_origin(given)) {
        return given;
    }
    return with_origin_at_mean(given, data.own_samples());
}

Run start_learning(const Data& data, const Kernel& kernel, const Control& control) {
    // The data and its subsets, the fits of this step and the best, and the optimiser's history.
    const double held =
        static_cast<double>(data.size()) * static_cast<double>(80 + 40 * columns_of(data.y)) +
        1500 * static_cast<double>(flat_parameters(kernel).size());
    const BoundKernel few(kernel, data.all.subset(gather(data.rows, spread(data.size(), 256))),
                          Run(control));
    const Run run = start_run(control, few, "this Gaussian process", {.held = held});
    require_covariance(data, kernel, run);
    return run;
}

void require_covariance(const Data& data, const Kernel& kernel, const Run& run) {
    if (!kernel.is_valid_by_construction()) {
        if (const auto finding =
                screen(impl(make_kernel_gram({kernel, data.own_samples(), run})), run)) {
            refuse_covariance(fmt::format("with the kernel {}, {}", title_text(kernel), *finding));
        }
    }
}

} // namespace mercer::detail::gp
