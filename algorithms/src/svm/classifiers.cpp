// C-SVC and ν-SVC, one against one.
#include "baseline.hpp"
#include "svm/calibration.hpp"
#include "svm/machine.hpp"

#include <mercer/algorithms/svc.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/random.hpp>

#include <atomic>

namespace mercer {
namespace detail::svm {
namespace {

constexpr Index calibration_folds = 5;

/// The samples of the negative class, then those of the positive one.
using Sides = std::array<IndexSpan, 2>;

Index largest_pair(const Classes& classes) {
    Indices sizes;
    for (const Indices& members : classes.members) {
        sizes.push_back(std::ssize(members));
    }
    std::ranges::sort(sizes, std::greater());
    return sizes[0] + sizes[1];
}

class PairTrainer {
public:
    /// `options.c` is 1 if `nu` is given.
    PairTrainer(const Svc& options, std::optional<double> nu, const Gram& gram,
                const Labels& labels, std::span<const double> weights, Index costs,
                const Control& control)
        : options_(options), gram_(gram), control_(control), nu_(nu),
          sample_weights_(weights, impl(gram)),
          classes_(group_classes(labels, sample_weights_, options.class_weights, options.balanced,
                                 impl(gram).peers())),
          context_(suited_to_cost(gram, options.c, control), options.tolerance,
                   options.max_iterations,
                   costs * std::ssize(classes_.labels) * (std::ssize(classes_.labels) - 1) / 2,
                   largest_pair(classes_), control),
          model_{.algorithm = nu ? &row_of(NuSvc()) : &row_of(Svc()),
                 .summary = {.warnings = classes_.warnings},
                 .classes = classes_.labels,
                 .label_names = labels.names(),
                 .state = SvmState{.class_ranks = sequence(std::ssize(classes_.labels)),
                                   .c = options.c}},
          warm_(options.warm_start, model_, gram.size()) {
        for (std::size_t first = 0; first < classes_.members.size(); ++first) {
            for (std::size_t second = first + 1; second < classes_.members.size(); ++second) {
                pairs_.push_back({first, second});
                if (const double most = largest_nu(sides(std::ssize(pairs_) - 1));
                    nu && *nu > most * (1 + 1e-12)) {
                    fail("nu is {}, but {} allow at most {:.6g}", *nu, name(std::ssize(pairs_) - 1),
                         most);
                }
            }
        }
    }

    /// One model for each of `costs`, which replace the options' C. Each thread takes pairs in
    /// turn, the largest first, with its share of the memory, and solves a pair for all the costs
    /// while its rows are cached. A thread that finds no pair left helps with the others' tiles.
    std::vector<Model> fit(std::span<const double> costs, bool is_trial) {
        const Run& run = context_.run();
        const Index count = std::ssize(pairs_);
        Indices order = sequence(count);
        std::ranges::stable_sort(order, std::greater(), [&](Index p) { return size(p); });
        const Index largest = size(order[0]);
        const auto affordable = static_cast<Index>(
            static_cast<double>(run.memory()) / qp::Solver::least_bytes(context_.gram(), largest));
        const Index workers = std::clamp<Index>(affordable, 1, std::min(run.threads(), count));
        std::atomic<Index> next = 0;
        std::atomic<Index> done = 0;
        qp::Limits limits = context_.limits();
        limits.is_trial = is_trial;
        limits.report = [&](double part) {
            run.report("training", (static_cast<double>(done) + (count == 1 ? part : 0)) /
                                       static_cast<double>(count));
        };

        std::vector<Fit> fits;
        for (const double c : costs) {
            fits.push_back({c, std::vector<Machine>(count), std::vector<double>(2 * count)});
        }
        run.parallel(workers, heavy_task, [&](Index) {
            try {
                qp::Solver solver(context_.gram(), largest, workers > 1 ? run.share(workers) : run);
                for (Index k = next++; k < count; k = next++, ++done) {
                    solve_path(order[k], fits, solver, limits);
                }
            } catch (...) {
                next = count;
                throw;
            }
        });
        std::vector<Model> models;
        for (Fit& own : fits) {
            models.push_back(finish(std::move(own)));
        }
        return models;
    }

    /// At the options' own C.
    SvcModel fit() {
        const Model model = fit(std::array{options_.c}, false)[0];
        // Only a support vector can be on the wrong side, so a model with few needs no trial.
        const std::vector<double> doubtful = gather(classes_.weights, svm_state(model).support);
        const double baseline_errors = std::reduce(classes_.totals.begin(), classes_.totals.end()) -
                                       std::ranges::max(classes_.totals);
        const bool is_better = model.summary().converged && !doubtful.empty() &&
                               std::reduce(doubtful.begin(), doubtful.end()) < baseline_errors;
        return SvcModel(is_better ? model : beside_baseline(model, gram_, classes_, control_));
    }

private:
    struct Fit {
        double c;
        std::vector<Machine> machines; ///< By pair.
        std::vector<double> sigmoids;
    };

    Model finish(Fit fit) const {
        ModelData model = model_;
        model.as<SvmState>().c = fit.c;
        const auto unfinished =
            std::ranges::find(fit.machines, StopReason::iteration_limit,
                              [](const Machine& m) { return m.solution.stop_reason; });
        if (nu_ && !options_.max_iterations && unfinished != fit.machines.end()) {
            model.summary.warnings.push_back(
                fmt::format("the margin between {} is all but zero: raise nu, or use C-SVC",
                            name(unfinished - fit.machines.begin())));
        }
        if (options_.probability) {
            model.as<SvmState>().sigmoids = std::move(fit.sigmoids);
        }
        return context_.finish(std::move(model), fit.machines, classes_.members);
    }

    Sides sides(Index p) const {
        return {classes_.members[pairs_[p][0]], classes_.members[pairs_[p][1]]};
    }
    Index size(Index p) const { return std::ssize(sides(p)[0]) + std::ssize(sides(p)[1]); }
    std::string name(Index p) const {
        return fmt::format("classes {} and {}", classes_.names[pairs_[p][0]],
                           classes_.names[pairs_[p][1]]);
    }

    double weight(IndexSpan members) const {
        return std::transform_reduce(members.begin(), members.end(), 0.0, std::plus(),
                                     [&](Index row) { return classes_.weights[row]; });
    }
    double largest_nu(const Sides& two) const {
        return nu_ ? 2 * std::min(weight(two[0]), weight(two[1])) /
                         (weight(two[0]) + weight(two[1]))
                   : 1;
    }

    qp::Dual dual_of(const Sides& two, double c) const {
        Indices rows(two[0].begin(), two[0].end());
        rows.insert(rows.end(), two[1].begin(), two[1].end());
        qp::Dual dual = context_.dual_on(std::move(rows));
        for (const bool positive : {false, true}) {
            for (const Index row : two[positive ? 1 : 0]) {
                const double bound = c * classes_.weights[row];
                dual.target.push_back(nu_ ? 0 : positive ? 1 : -1);
                dual.lower.push_back(positive ? 0 : -bound);
                dual.upper.push_back(positive ? bound : 0);
            }
        }
        if (nu_) {
            dual.groups.resize(two[0].size(), 0);
            dual.groups.resize(dual.samples.size(), 1);
            start_with_sums(dual, std::min(*nu_, largest_nu(two)) * weight(dual.samples) / 2);
        }
        return dual;
    }

    /// Nothing if a ν-SVC has no margin.
    std::optional<Machine> solve(qp::Dual dual, qp::Solver& solver, qp::Limits limits) const {
        qp::Solution solution = solver.solve(dual, limits);
        if (!nu_) {
            return Machine(dual, std::move(solution));
        }
        // Rescaling divides by the margin, so a narrow one needs a tighter solution.
        const auto margin = [&] { return (solution.offsets[0] - solution.offsets[1]) / 2; };
        // Below this, a margin is the rounding error of a score.
        const double least =
            2e-16 * std::sqrt(dual.samples.size()) * std::abs(std::ranges::max(dual.diagonal)) +
            1e-290;
        const auto is_rough = [&] {
            return solution.gap > std::max(options_.tolerance, 1e-2) * margin();
        };
        // A vanishing margin is as hard as an unbounded C, so the effort has a limit of its own.
        const Index most = limits.max_iterations.value_or(100'000 + 200 * std::ssize(dual.samples) +
                                                          10 * solution.iterations);
        while (solution.stop_reason == StopReason::converged && is_rough() &&
               limits.tolerance > least) {
            limits.tolerance = std::max(limits.tolerance / 30, least);
            dual.start = solution.beta;
            const Index earlier = solution.iterations;
            limits.max_iterations = std::max<Index>(most - earlier, 1);
            solution = solver.solve(dual, limits);
            solution.iterations += earlier;
        }
        // If w is 0, what is left of it gives a margin of a few times the gap, however small that
        // is.
        const bool has_margin = margin() > std::max(least, solution.gap);
        const bool is_clear = has_margin && margin() > 30 * least &&
                              solution.gap <= std::max(options_.tolerance, 0.03) * margin();
        if (!is_clear && solution.stop_reason <= StopReason::stalled) {
            return {};
        }
        const double scale = has_margin ? 1 / margin() : 1;
        Machine machine(dual, solution);
        std::ranges::for_each(machine.beta, [&](double& beta) { beta *= scale; });
        machine.offset = scale * (solution.offsets[0] + solution.offsets[1]) / 2;
        machine.solution.objective *= scale * scale;
        return machine;
    }

    void solve_path(Index p, std::vector<Fit>& fits, qp::Solver& solver,
                    const qp::Limits& limits) const {
        const Fit* former = nullptr;
        for (Fit& fit : fits) {
            fit.machines[p] = solve_pair(p, fit.c, std::exchange(former, &fit), solver, limits);
        }
        for (std::size_t k = 0; options_.probability && k < fits.size(); ++k) {
            std::ranges::copy(calibrate(p, fits[k].c, fits[k].machines[p], solver, limits),
                              &fits[k].sigmoids[2 * p]);
        }
    }

    Machine solve_pair(Index p, double c, const Fit* former, qp::Solver& solver,
                       const qp::Limits& limits) const {
        if (const auto reason = context_.run().stop_reason()) {
            Machine unsolved;
            unsolved.solution.stop_reason = *reason;
            unsolved.solution.gap = 2; // that of α = 0
            return unsolved;
        }
        qp::Dual dual = dual_of(sides(p), c);
        if (former != nullptr) {
            const Machine& last = former->machines[p];
            start_near(dual, last.support, last.beta,
                       path_scale(c / former->c, std::ranges::count(last.is_free, true),
                                  std::ssize(last.support)));
        } else {
            warm_.apply(dual, p);
        }
        std::optional<Machine> machine = solve(std::move(dual), solver, limits);
        if (!machine) {
            fail("with nu = {}, the margin between {} is zero: raise nu, or use C-SVC", *nu_,
                 name(p));
        }
        return std::move(*machine);
    }

    /// Marks `whole` as stopped if the run stops meanwhile.
    std::array<double, 2> calibrate(Index p, double c, Machine& whole, qp::Solver& solver,
                                    const qp::Limits& limits) const {
        Generator random(context_.run().seed() + p);
        std::array<Indices, 2> shuffled;
        for (const int side : {0, 1}) {
            shuffled[side] = random.shuffled({sides(p)[side].begin(), sides(p)[side].end()});
        }
        std::vector<double> values;
        std::vector<double> is_second;
        Indices rows;
        const auto run_fold = [&](Index fold) {
            std::array<Indices, 2> kept;
            Indices held;
            for (const int side : {0, 1}) {
                for (Index k = 0; const Index row : shuffled[side]) {
                    (k++ % calibration_folds == fold ? held : kept[side]).push_back(row);
                }
                is_second.resize(rows.size() + held.size(), side);
            }
            std::optional<Machine> part = whole; // all that there is for a class of one sample
            if (!kept[0].empty() && !kept[1].empty() && !held.empty()) {
                qp::Dual dual = dual_of({kept[0], kept[1]}, c);
                start_near(dual, whole.support, whole.beta, 1);
                part = solve(std::move(dual), solver, limits);
            }
            std::ranges::copy(context_.values(part.value_or(Machine()), held),
                              std::back_inserter(values));
            rows.insert(rows.end(), held.begin(), held.end());
        };
        const auto stopped = until_stopped(context_.run(), [&] {
            for (Index fold = 0; fold < calibration_folds; ++fold) {
                context_.run().check();
                run_fold(fold);
            }
        });
        if (stopped) {
            whole.solution.stop_reason = *stopped;
            return {1, 0};
        }
        // Class weights move the boundary, but do not make a class any more common.
        return fit_sigmoid(values, is_second, gather(sample_weights_, rows));
    }

    const Svc& options_;
    const Gram& gram_;
    const Control& control_;
    std::optional<double> nu_;
    Weights sample_weights_;
    Classes classes_;
    FitContext context_;
    ModelData model_;
    WarmStart warm_;
    std::vector<std::array<std::size_t, 2>> pairs_;
};

} // namespace

std::vector<Model> fit_trials(const Svc& options, std::span<const double> costs, const Gram& gram,
                              const Labels& labels, std::span<const double> weights,
                              const Control& control) {
    for (Svc each = options; const double c : costs) {
        each.c = c;
        check_options(each);
    }
    return PairTrainer(options, {}, gram, labels, weights, std::ssize(costs), control)
        .fit(costs, true);
}

} // namespace detail::svm

SvcModel Svc::fit(const Gram& gram, const Labels& labels, std::span<const double> weights,
                  const Control& control) const {
    detail::check_options(*this);
    return detail::svm::PairTrainer(*this, {}, gram, labels, weights, 1, control).fit();
}

SvcModel NuSvc::fit(const Gram& gram, const Labels& labels, std::span<const double> weights,
                    const Control& control) const {
    detail::check_options(*this);
    const Svc shared{{},          1,         tolerance, class_weights, balanced, max_iterations,
                     probability, warm_start};
    return detail::svm::PairTrainer(shared, nu, gram, labels, weights, 1, control).fit();
}

} // namespace mercer
