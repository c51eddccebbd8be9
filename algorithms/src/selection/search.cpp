// Scoring every point of a grid on every fold, and fitting the best.

#include "gp/pace.hpp"
#include "selection/cautions.hpp"
#include "selection/edges.hpp"
#include "selection/race.hpp"
#include "selection/study.hpp"
#include "supervision.hpp"

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/shared_quantities.hpp>
#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

namespace mercer::detail {
namespace {

constexpr double most_candidates = 100'000;
/// How many values a default grid may gain.
constexpr int most_grid_steps = 6;
/// How many of them may be tried with no sign that they help.
constexpr int most_blind_steps = 3;

/// Scores that differ by rounding alone are a tie.
bool is_better(Metric metric, double score, double other) {
    return (is_lower_better(metric) ? other - score : score - other) > 1e-12 * std::abs(score);
}

/// One search of the grid, with one kernel, on some of the rows.
class Search {
public:
    Search(Study& study, Indices rows, Index kernel)
        : study_(study), rows_(std::move(rows)), kernel_(kernel),
          whole_(study.encode(rows_, kernel)), learner_(study.learner),
          grid_(study.grid_for(whole_.kernel)) {
        const Targets own = subset_of(study.targets, rows_);
        if (study.options.grid.empty()) {
            grid_ = default_grid(study.learner, !study.learns(), whole_.kernel,
                                 whole_.samples.subset(rows_), own, study.nested());
            std::erase_if(grid_, [&](const Axis& axis) {
                return std::ranges::count(study.options.fixed, axis.name) > 0;
            });
        }
        learner_ = impl(learner_).for_search(own, grid_, study.options.fixed).value_or(learner_);
        learning_ = impl(learner_).tunes_kernel() ? std::nullopt : study.options.learn;
        for (const Axis& axis : grid_) {
            if (learning_ && !study.is_learners(axis.name)) { // what the grid varies is not learned
                learning_->fixed.push_back(axis.name);
            }
        }
        folds_ = study.folds_of(
            rows_, {.folds = study.options.folds, .repeats = study.options.repeats}, for_folds_);
        // The best C or λ depends on how far the kernel is learned, so all the fits go at one pace.
        const auto is_small = [](const Fold& fold) {
            return std::ssize(fold.training) < gp::least_brisk_samples;
        };
        if (learning_ && !learning_->max_iterations && std::ranges::any_of(folds_, is_small)) {
            learning_->max_iterations = gp::default_evaluations;
        }
    }

    /// Scores every candidate, and returns the best score. A default grid grows where its best
    /// candidate is on the edge.
    double run() {
        score_grid(grid_);
        require_axes_read();
        baseline_ = baseline_on_folds(study_.scorer, folds_, study_.options.repeats, study_.run);
        for (int count = 0; study_.options.grid.empty() && count < most_grid_steps; ++count) {
            const ScoredGrid scored{grid_, scored_, best_, study_.metric};
            std::optional<GridStep> step = step_past_edge(scored);
            if (!step && count < most_blind_steps) {
                step = step_to_narrower(scored, baseline_);
            }
            if (!step) {
                break;
            }
            std::vector<double>& values = grid_[step->axis].values;
            values.insert(step->is_last ? values.end() : values.begin(), step->value);
            std::vector<Axis> added = grid_;
            added[step->axis].values = {step->value};
            score_grid(added);
        }
        return best_.score;
    }

    /// Fits the best candidate to `final_rows`, which are the search's, with any of weight 0.
    TuneResult conclude(const Indices& final_rows) const {
        const Control control = study_.run.nested(1, "fitting the best", [] { return 1.0; });
        PreparedGram prepared =
            prepare_gram(kernel_of(whole_.kernel, best_), whole_.samples.subset(final_rows),
                         final_rows == rows_ ? sequence(std::ssize(rows_)) : rows_,
                         steps_for(rows_), Countdown(control));
        const Targets known = subset_of(study_.targets, final_rows);
        const std::vector<Candidate> candidates = in_grid_order();
        const std::vector<double> weights = study_.weights(final_rows);
        const Training training{prepared.gram, known, weights, study_.metric == Metric::log_loss,
                                true};
        return {.model = impl(learner_).fit(std::array{point_of(best_)}, training, {}, control)[0],
                .metric = study_.metric,
                .grid = grid_,
                .candidates = candidates,
                .best = std::ranges::find(candidates, best_.values, &Candidate::values) -
                        candidates.begin(),
                .warnings = study_.is_stratified() ? std::vector<std::string>()
                                                   : absent_class_warnings(folds_, study_.targets),
                .learned = std::move(prepared.learned),
                .best_kernel = kernel_,
                .held_out = held_out_,
                .breakdown = ScoreBreakdown{.baseline = baseline_}};
    }

    const Samples& samples() const { return whole_.samples; }

private:
    /// What a thread keeps from one task to the next.
    struct Worker {
        std::optional<Encoded> encoding = {};
        Index fold = -1; ///< Whose training rows it was made from.
    };

    struct TaskCount {
        Index done; ///< Before those at hand.
        Index all;
    };

    void score_grid(const std::vector<Axis>& axes) {
        list_candidates(axes);
        scores_.reset();
        scores_.emplace(study_.scorer, folds_, study_.options.repeats, std::ssize(candidates_),
                        study_.run, !study_.options.outer_folds);
        const bool races = study_.options.grid.empty() && can_race(study_.metric, folds_);
        Index fold = 0;
        for (; races && fold < racing_folds; ++fold) {
            score_folds(fold, fold + 1);
            give_up_hopeless(fold + 1);
        }
        score_folds(fold, std::ssize(folds_));
        choose();
    }

    void score_folds(Index first, Index end) {
        try {
            score_all(first, end, false);
        } catch (const OverBudget&) {
            score_all(first, end,
                      true); // a fit that needs more than its share may still fit in the whole
        }
    }

    /// After that many folds.
    void give_up_hopeless(Index done) {
        const arma::mat scores = scores_->so_far(study_.peers).head_rows(done);
        const std::vector<bool> is_hopeless = find_hopeless(scores, study_.metric, folds_);
        for (Index c = 0; c < std::ssize(candidates_); ++c) {
            if (is_hopeless[c]) {
                candidates_[c].is_given_up = true;
                candidates_[c].score = arma::mean(scores.col(c));
                for (Index fold = done; fold < std::ssize(folds_); ++fold) {
                    scores_->record_failure(fold, c);
                }
            }
        }
        for (Indices& path : paths_) {
            std::erase_if(path, [&](Index c) { return is_hopeless[c]; });
        }
        std::erase_if(paths_, [](const Indices& path) { return path.empty(); });
    }

    std::vector<Candidate> in_grid_order() const {
        const auto positions = [&](const Candidate& candidate) {
            Indices own;
            for (std::size_t a = 0; a < grid_.size(); ++a) {
                const std::vector<double>& values = grid_[a].values;
                own.push_back(std::ranges::find(values, candidate.values[a]) - values.begin());
            }
            return own;
        };
        std::vector<Candidate> candidates = scored_;
        if (study_.options.grid.empty()) { // a given grid was scored in its order
            std::ranges::sort(candidates, {}, positions);
        }
        return candidates;
    }

    /// A task is one fold of one path: the candidates that share a kernel, and so a Gram.
    void score_all(Index first_fold, Index end_fold, bool is_frugal) {
        const Run& run = study_.run;
        Indices tasks =
            sequence((end_fold - first_fold) * std::ssize(paths_), first_fold * std::ssize(paths_));
        std::erase_if(tasks,
                      [&](Index t) { return t % study_.peers.count() != study_.peers.own(); });
        const Index each_fold = divide_up(std::ssize(tasks), end_fold - first_fold);
        const TaskCount progress{first_fold * each_fold, std::ssize(folds_) * each_fold};
        // Cheap kernels are best recomputed, one task to a thread. Costly ones are kept and shared.
        const Gram sample(whole_.kernel,
                          whole_.samples.subset(gather(rows_, spread(std::ssize(rows_), 256))),
                          study_.nested());
        const bool shares = !is_frugal && !study_.options.transform && !study_.learns() &&
                            is_worth_storing(impl(sample), run) &&
                            fits_squares(whole_.samples.size(), 2, run);
        if (shares) {
            score_on_shared_quantities(tasks, progress);
            return;
        }
        // A large fit can use several threads, and has more use for the memory.
        const Index workers = is_frugal                    ? 1
                              : std::ssize(rows_) < 20'000 ? run.threads()
                                                           : divide_up(run.threads(), 8);
        side_by_side(std::ssize(tasks), workers, run, progress,
                     [&](Index k, Worker& own, const Control& control) {
                         const Index fold = fold_of(tasks[k]);
                         if (!is_encoded_for(own, fold)) {
                             own = {study_.encode(folds_[fold].training, kernel_), fold};
                         }
                         run_path(gram_of(*own.encoding, tasks[k], control), own.encoding->samples,
                                  tasks[k], control);
                     });
    }

    /// Tasks that follow one another, and read the same quantities, run side by side.
    void score_on_shared_quantities(const Indices& tasks, TaskCount progress) {
        const Run& run = study_.run;
        Worker current;
        std::optional<SharedQuantities> shared;
        std::vector<Gram> waiting;
        Index done = 0;
        const auto release = [&] {
            if (!waiting.empty()) {
                side_by_side(std::ssize(waiting), divide_up(run.threads(), 2),
                             run.with_memory(run.memory() - shared->bytes()),
                             {progress.done + done, progress.all},
                             [&](Index k, Worker&, const Control& control) {
                                 run_path(waiting[k], current.encoding->samples, tasks[done + k],
                                          control);
                             });
            }
            done += std::ssize(std::exchange(waiting, {}));
        };
        for (const Index task : tasks) {
            const Index fold = fold_of(task);
            if (!is_encoded_for(current, fold)) {
                release();
                current = {study_.encode(folds_[fold].training, kernel_), fold};
                shared.emplace(current.encoding->samples);
            }
            const Gram whole =
                shared->gram(gram_of(*current.encoding, task, study_.nested()).kernel(),
                             run.with_memory(run.memory() * 3 / 4), release);
            waiting.push_back(whole.subset(folds_[fold].training));
            if (std::ssize(waiting) >= (run.threads() > 2 ? 2 * run.threads() : 1)) {
                release();
            }
        }
        release();
    }

    /// Runs `count` tasks on at most `workers` threads, which divide the run's threads and memory.
    static void side_by_side(Index count, Index workers, const Run& run, TaskCount progress,
                             const std::function<void(Index, Worker&, const Control&)>& task) {
        workers =
            std::max<Index>(std::min({workers, count, run.memory() / Budget::least_enforced}), 1);
        std::atomic<Index> next = 0;
        const std::function<double()> fraction = [&] {
            return static_cast<double>(progress.done + next - workers) /
                   static_cast<double>(progress.all);
        };
        run.parallel(workers, heavy_task, [&](Index) {
            Worker own;
            try {
                for (Index k = next++; k < count; k = next++) {
                    task(k, own, run.nested(workers, "tuning", fraction));
                }
            } catch (...) {
                next = count;
                throw;
            }
        });
    }

    Index fold_of(Index task) const { return task / std::ssize(paths_); }
    const Indices& path_of(Index task) const { return paths_[task % std::ssize(paths_)]; }
    bool is_encoded_for(const Worker& worker, Index fold) const {
        return worker.encoding && (worker.fold == fold || !study_.options.encode);
    }
    Gram gram_of(const Encoded& encoding, Index task, const Control& control) const {
        return {kernel_of(encoding.kernel, candidates_[path_of(task)[0]]),
                encoding.samples.subset(folds_[fold_of(task)].training), control};
    }

    /// An axis that a user's learner never asks for is a misspelling.
    void require_axes_read() const {
        const std::set<std::string>& read = study_.axes_read->names;
        for (const Axis& axis : grid_) {
            const double readers = study_.peers.sum(read.contains(axis.name) ? 1.0 : 0.0);
            if (study_.is_learners(axis.name) && readers == 0) {
                refuse_axis(axis.name, whole_.kernel, {read.begin(), read.end()});
            }
        }
    }

    /// For a fit of the `training` rows, which must outlive the result.
    GramSteps steps_for(IndexSpan training) const {
        GramSteps steps{.transform = study_.options.transform};
        if (learning_) {
            steps.learn = [this, training](const Gram& gram, const Control& control) {
                KernelLearningOptions options = *learning_;
                options.weights = study_.weights(training);
                LearnedKernel learned =
                    learn_from(gram, subset_of(study_.targets, training), options, control);
                study_.run.check();
                return learned;
            };
        }
        return steps;
    }

    void list_candidates(const std::vector<Axis>& axes) {
        double count = 1;
        for (const Axis& axis : axes) {
            if (axis.values.empty() || std::ranges::count(axes, axis.name, &Axis::name) > 1) {
                fail<OptionError>("the grid must give '{}' once, with at least one value",
                                  axis.name);
            }
            count *= static_cast<double>(axis.values.size());
        }
        if (count > most_candidates) {
            fail<OptionError>("the grid has {} points, but the limit is {}", count,
                              most_candidates);
        }
        candidates_.assign(static_cast<std::size_t>(count), {});
        paths_.clear();
        std::map<std::string, Indices> by_kernel;
        for (Index c = 0; c < std::ssize(candidates_); ++c) {
            Index step = std::ssize(candidates_);
            for (const Axis& axis : axes) {
                step /= std::ssize(axis.values);
                candidates_[c].values.push_back(axis.values[c / step % std::ssize(axis.values)]);
            }
            by_kernel[kernel_of(whole_.kernel, candidates_[c]).text()].push_back(c);
        }
        for (auto& [text, path] : by_kernel) {
            paths_.push_back(std::move(path));
        }
    }

    Kernel kernel_of(Kernel kernel, const Candidate& candidate) const {
        for (std::size_t a = 0; a < grid_.size(); ++a) {
            if (!study_.is_learners(grid_[a].name)) {
                kernel = kernel.with(grid_[a].name, candidate.values[a]);
            }
        }
        return kernel;
    }

    GridPoint point_of(const Candidate& candidate) const {
        AxisValues point;
        for (std::size_t a = 0; a < grid_.size(); ++a) {
            if (study_.is_learners(grid_[a].name)) {
                point.values[grid_[a].name] = candidate.values[a];
            }
        }
        point.on_read = [read = study_.axes_read](const std::string& name) {
            const std::lock_guard lock(read->guard);
            read->names.insert(name);
        };
        return Access::wrap<GridPoint>(std::move(point));
    }

    /// Each fit of a path starts from the last.
    void run_path(const Gram& exact, const Samples& all, Index task, const Control& control) {
        const Index fold = fold_of(task);
        const Indices& path = path_of(task);
        const Indices& training = folds_[fold].training;
        const GramSteps steps = steps_for(training);
        const Gram gram = !steps.learn && !steps.transform
                              ? exact // which may share its quantities with other tasks
                              : prepare_gram(exact.kernel(), all.subset(training),
                                             sequence(exact.size()), steps, Countdown(control))
                                    .gram;
        const Targets known = subset_of(study_.targets, training);

        const std::vector<double> weights = study_.weights(training);
        const Training data{gram, known, weights, study_.metric == Metric::log_loss, false};
        std::vector<GridPoint> points;
        for (const Index c : path) {
            points.push_back(point_of(candidates_[c]));
        }
        std::optional<Model> former;
        std::vector<Model> ready;
        for (std::size_t k = 0; k < path.size(); ++k) {
            try {
                if (ready.empty()) {
                    ready = impl(learner_).fit(std::span(points).subspan(k), data, former, control);
                }
                former = ready.front();
                ready.erase(ready.begin());
                study_.run.check();
                study_.unconverged += has_failed_to_converge(former->summary()) ? 1 : 0;
                scores_->record(fold, path[k], *former, all, control);
            } catch (const OverBudget&) {
                throw;
            } catch (const DataError& error) { // such as an infeasible ν
                scores_->record_failure(fold, path[k]);
                const std::lock_guard lock(study_.failing);
                study_.failure = study_.failure.empty() ? error.what() : study_.failure;
            }
        }
    }

    void choose() {
        const arma::mat scores = study_.peers.from_first(scores_->finish(study_.peers));

        std::optional<Index> best;
        for (Index c = 0; c < std::ssize(candidates_); ++c) {
            candidates_[c].fold_scores = to_vector(scores.col(c));
            if (candidates_[c].is_given_up) {
                continue;
            }
            const double mean = candidates_[c].score =
                arma::accu(scores.col(c)) / static_cast<double>(folds_.size());
            if (!std::isnan(mean) &&
                (!best || is_better(study_.metric, mean, candidates_[*best].score))) {
                best = c;
            }
        }
        if (!best && scored_.empty()) {
            fail("no point of the grid could be fitted in every fold; in one fold's training rows, "
                 "{}",
                 study_.failure);
        }
        if (best &&
            (scored_.empty() || is_better(study_.metric, candidates_[*best].score, best_.score))) {
            best_ = candidates_[*best];
            held_out_ = scores_->predictions(*best);
        }
        std::ranges::copy(candidates_, std::back_inserter(scored_));
    }

    Study& study_;
    Indices rows_;
    Index kernel_;
    Encoded whole_;
    Learner learner_;
    std::optional<KernelLearningOptions> learning_;
    std::vector<Axis> grid_;
    std::vector<Candidate> scored_;
    std::vector<Candidate> candidates_; ///< Those that are being scored.
    std::vector<Indices> paths_;
    Reservation for_folds_;
    std::vector<Fold> folds_;
    std::optional<FoldScores> scores_;
    double baseline_ = 0;
    Candidate best_;
    std::optional<HeldOutPredictions> held_out_; ///< The best's.
};

} // namespace

void refuse_axis(const std::string& axis, const Kernel& kernel,
                 std::vector<std::string> learners_axes) {
    std::vector<std::string> names = std::move(learners_axes);
    for (const Kernel::Parameter& parameter : kernel.parameters()) {
        if (!parameter.path.ends_with("]") || parameter.path.ends_with("[0]")) {
            names.push_back(parameter.path);
        }
    }
    fail<OptionError>(
        "the grid varies '{}', which neither the algorithm nor {:.300} has; it may vary: {}", axis,
        brief_text(kernel), fmt::join(names, ", "));
}

std::pair<TuneResult, Samples> search_kernels(Study& study, const Indices& rows,
                                              const Indices& final_rows) {
    std::unique_ptr<Search> best;
    std::vector<double> scores;
    for (Index kernel = 0, winner = 0; kernel <= std::ssize(study.options.rivals); ++kernel) {
        auto search = std::make_unique<Search>(study, rows, kernel);
        scores.push_back(search->run());
        if (!best || is_better(study.metric, scores.back(), scores[winner])) {
            best = std::move(search);
            winner = kernel;
        }
    }
    TuneResult result = best->conclude(final_rows);
    result.kernel_scores = std::move(scores);
    return {std::move(result), best->samples()};
}

} // namespace mercer::detail
