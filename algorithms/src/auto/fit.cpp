#include "auto/fit.hpp"

#include "gp/ascent.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/kernels/rules.hpp>

namespace mercer::detail::automatic {
namespace {

/// Learning ends when a few steps together gain less log likelihood than this.
constexpr double least_gain = 0.3;
/// No coordinate goes further than this many of the prior's deviations.
constexpr double furthest = 8;
constexpr Index rows_after_a_stop = 500;

/// The sum of the kernels on the vectors is the first term, or its first part's.
Kernel on_raw_samples(const Kernel& squashed, const FeatureLayout& layout,
                      const std::optional<Kernel>& added) {
    const auto wrapped = [&](const Kernel& own) {
        const Kernel sum = added ? own + *added : own;
        return layout.squash.columns.empty() ? sum : layout.squash.around(sum);
    };
    if (!layout.is_joined || layout.features.empty()) {
        return wrapped(squashed);
    }
    const std::vector<Kernel>& terms = impl(squashed).operands;
    return std::accumulate(terms.begin() + 1, terms.end(),
                           part(wrapped(impl(terms[0]).operands[0]), 0));
}

} // namespace

gp::Data LearningSet::data(const arma::mat& targets, bool has_intercept, const Run& run) const {
    return {make_kernel_gram({constant(), samples, run}), targets, Weights({}, samples.size()),
            has_intercept};
}

AutoFit::AutoFit(const Samples& samples, const Targets& targets,
                 const std::vector<Indices>& classes, IndexSpan groups, double factors,
                 const Control& given)
    : x(samples), control(given), run(given), division(samples, targets, classes, given.seed),
      layout(samples, groups, division.all, run.unstoppable()),
      effort(layout, samples.size(), classes.size() == 2 ? 1 : std::ssize(classes), factors, given,
             run),
      is_for_classes_(!classes.empty()),
      // Small matrices gain little from threads, so the folds run side by side.
      workers_(std::max<Index>(
          std::min({std::ssize(division.folds), run.threads(), run.memory() / (Index{128} << 20)}),
          1)),
      learning_rows_(effort.learning_rows(std::ssize(division.folds) + 1, workers_)),
      whole_family_(layout, sequence(std::ssize(layout.features)), is_for_classes_) {}

void AutoFit::for_each_fold(std::string_view stage,
                            const std::function<void(Index, const Control&)>& task) const {
    const Index count = std::ssize(division.folds);
    const std::function<double()> fraction = [&] {
        const auto steps = static_cast<double>(steps_);
        return steps / (steps + 10 * static_cast<double>(count));
    };
    run.deal(count, workers_, heavy_task,
             [&](Index, Index fold) { task(fold, run.nested(workers_, stage, fraction)); });
}

Control AutoFit::alone(std::string_view stage) const {
    if (stopped) {
        return {.threads = control.threads,
                .memory = control.memory,
                .seed = control.seed,
                .device = control.device};
    }
    return run.nested(1, stage, [] { return 0.9; });
}

LearningSet AutoFit::learning_set(const Indices& rows, const Run& own) const {
    Indices chosen = division.to_learn_from(rows, learning_rows_);
    const Samples samples = layout.squashed(compact(x.subset(chosen)), own);
    const Indices active = layout.varying_on(samples);
    return {std::move(chosen), samples, active, KernelFamily(layout, active, is_for_classes_)};
}

bool AutoFit::have_folds_learned_enough() const {
    return !division.folds.empty() &&
           (effort.is_learning_late() ||
            10 * std::ssize(division.folds[0].training) >= 9 * learning_rows_);
}

arma::vec AutoFit::learn(const LearningSet& set, gp::Inference& inference, const arma::vec& start,
                         Index steps) {
    const arma::vec deviations = set.family.prior_deviations();
    const std::vector<bool> wanted = set.family.wanted();
    const gp::Landscape landscape = [&](const arma::vec& point) -> std::optional<gp::Slope> {
        gp::Evaluation found;
        try {
            found = inference.evaluate(set.family.at(point), &wanted);
        } catch (const OverBudget&) {
            throw;
        } catch (const DataError&) { // a line search has gone so far that the kernel overflows
            return {};
        }
        ++steps_;
        effort.record_learning_step(std::ssize(set.rows));
        const arma::vec standard = point / deviations;
        return gp::Slope{found.value - arma::dot(standard, standard) / 2,
                         set.family.gradient(point, found.gradient) - standard / deviations, 0};
    };
    const double size = std::sqrt(static_cast<double>(set.rows.size()));
    return gp::ascend(landscape, start, {-furthest * deviations, furthest * deviations},
                      {.evaluations = steps,
                       .observations = size,
                       .tolerance = least_gain / size,
                       .is_late = [&] { return effort.is_learning_late(); }})
        .point;
}

gp::Hyperparameters AutoFit::whole_kernel(const arma::vec& point,
                                          const std::optional<Kernel>& added) const {
    const gp::Hyperparameters squashed = whole_family_.at(point);
    return {on_raw_samples(squashed.kernel, layout, added), squashed.noise};
}

FitSize AutoFit::fold_size(Index fits) {
    const Index count = std::ssize(division.folds);
    Index rows = x.size();
    for (const Fold& fold : division.folds) {
        rows = std::min(rows, std::ssize(fold.training));
    }
    FitSize size = effort.fit_size(rows, count * fits + 2, run.memory() / count);
    size.rows = std::max(size.rows, division.leading_rows);
    return size;
}

std::pair<Model, FitSize>
AutoFit::fit_all(const std::function<Model(const FitSize&, const Control&)>& fit) {
    std::optional<Model> fitted;
    FitSize size = effort.fit_size(x.size(), 1, run.memory());
    size.rows = std::max(size.rows, division.leading_rows);
    stopped = stopped ? stopped : run.stop_reason();
    if (!stopped) {
        stopped = until_stopped(run, [&] { fitted = fit(size, alone("fitting")); });
    }
    // A solver that is stopped early has only a rough answer, and an exact one on few rows is
    // better.
    if (!fitted || (fitted->summary().iterations < 5 && run.stop_reason())) {
        stopped = run.stop_reason();
        size = {std::min(x.size(), std::max(rows_after_a_stop, division.leading_rows))};
        fitted = fit(size, alone("fitting"));
    }
    return {*fitted, size};
}

ModelData AutoFit::finish(const Algorithm& row, const Model& fitted, const FitSize& size) const {
    ModelData model = impl(fitted);
    model.algorithm = &row;
    model.notes.texts[given_name_note] = {"auto"};
    Summary& summary = model.summary;
    if (summary.stop_reason != StopReason::converged || stopped) {
        summary.stop_reason = run.stop_reason().value_or(summary.stop_reason);
    }
    summary.method = fmt::format("kernel learned from {} rows in {} steps; {}",
                                 std::min(learning_rows_, x.size()), steps_.load(), summary.method);
    summary.warnings.clear(); // they are about choices that the user did not make
    if (effort.is_cut_short() && !stopped) {
        summary.warnings.emplace_back(
            "less was done than usual, to keep to the time or the memory");
    }
    if (size.rows < x.size()) {
        summary.warnings.push_back(
            fmt::format("the model rests on {} of the {} rows", size.rows, x.size()));
    }
    if (size.rank) {
        summary.warnings.push_back(fmt::format(
            "an exact fit of {} rows would be slow, so it is approximated on {} landmarks",
            size.rows, fitted.expansion().basis().size()));
    }
    return model;
}

StoredScores::StoredScores(const HeldOutScores& scores)
    : values{static_cast<double>(scores.samples), scores.baseline} {
    for (const auto& score :
         {scores.rmse, scores.r2, scores.coverage, scores.log_loss, scores.accuracy}) {
        if (score) {
            values.push_back(*score);
        }
    }
}

std::optional<HeldOutScores> StoredScores::scores(bool is_for_classes) const {
    if (values.empty()) {
        return {};
    }
    require_consistent(values.size() == (is_for_classes ? 4 : 5) && values[0] >= 0 &&
                           values[0] < 0x1p53,
                       "held-out scores");
    HeldOutScores result{static_cast<Index>(values[0]), values[1]};
    if (is_for_classes) {
        result.log_loss = values[2];
        result.accuracy = values[3];
    } else {
        result.rmse = values[2];
        result.r2 = values[3];
        result.coverage = values[4];
    }
    return result;
}

std::array<arma::uvec, 2> halves_of(arma::uword count) {
    return {arma::regspace<arma::uvec>(0, 2, count - 1),
            arma::regspace<arma::uvec>(1, 2, count - 1)};
}

} // namespace mercer::detail::automatic
