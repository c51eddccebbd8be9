#include "gp/search.hpp"

#include "gp/lbfgs.hpp"

#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::detail::gp {
namespace {

constexpr Index default_evaluations = 500;
/// What each of the first starts may spend, before the best goes on.
constexpr Index race_evaluations = 8;
/// An ascent ends when this many steps together gain too little.
constexpr std::size_t judged_steps = 3;

class Ascents {
public:
    Ascents(const Data& data, const Indices& order, const ParameterSpace& space,
            const GaussianProcess& options, const Run& run)
        : space_(space), options_(options), run_(run) {
        // A subset must have enough samples to tell the parameters and landmarks apart.
        const Index least =
            std::max<Index>({200, 12 * space.size(), 2 * std::ssize(data.landmarks)});
        for (Index size = std::ssize(order); stages_.empty() || size >= least; size /= 4) {
            stages_.insert(stages_.begin(), std::make_shared<const Data>(data.subset(
                                                {order.begin(), order.begin() + size})));
        }
        // Far from its peak, the sparse bound rewards switching features off. So it starts from an
        // exact process's peak.
        if (!data.landmarks.empty()) {
            const Index size = std::min(std::ssize(order), std::max<Index>(400, 12 * space.size()));
            Data exact = data.subset({order.begin(), order.begin() + size});
            exact.landmarks.clear();
            stages_.insert(stages_.begin(), std::make_shared<const Data>(std::move(exact)));
        }
    }

    void run() {
        Generator random(run_.seed() + 1);
        for (start_ = 0; start_ < options_.restarts; ++start_) {
            arma::vec point = start_ == 0 ? space_.given() : space_.random_point(random);
            for (stage_ = 0; stage_ < std::ssize(stages_); ++stage_) {
                const std::unique_ptr<Likelihood> likelihood =
                    make_likelihood(*stages_[stage_], run_);
                if (start_ == 0 && (stage_ == 0 || space_.explains_little(point))) {
                    point = race(*likelihood,
                                 point); // more samples may show detail that looked like noise
                } else if (stage_ > 0 && stages_[stage_]->landmarks.empty()) {
                    point = space_.reopened(point);
                }
                const auto end = ascend(*likelihood, point,
                                        options_.max_iterations.value_or(default_evaluations));
                if (!end) {
                    break;
                }
                point = end->first;
            }
        }
        if (!best) {
            std::rethrow_exception(failure_);
        }
    }

    std::optional<Trial> best; ///< Of the last stage that has been reached.
    Index evaluations = 0;

private:
    /// The best point after a few steps from each of: `given`, which may be excellent or lie on a
    /// plateau; the typical values; and shorter lengths, if the targets vary quickly.
    arma::vec race(Likelihood& likelihood, const arma::vec& given) {
        std::vector<arma::vec> starts = {given};
        const auto enter = [&](const arma::vec& point) {
            if (std::ranges::none_of(starts, [&](const arma::vec& own) {
                    return arma::abs(own - point).max() < 0.5;
                })) {
                starts.push_back(point);
            }
        };
        std::pair best_end(space_.typical(), -arma::datum::inf);
        const auto keep_better = [&](const std::optional<std::pair<arma::vec, double>>& end) {
            best_end = end && end->second > best_end.second ? *end : best_end;
        };
        enter(space_.typical());
        if (arma::any(space_.typical(4) != space_.typical())) {
            for (const double divisor : {1, 4, 16, 64, 256}) {
                keep_better(ascend(likelihood, space_.typical(divisor), 1));
            }
            enter(best_end.first);
        }
        if (starts.size() == 1) {
            return given;
        }
        for (const arma::vec& start : starts) {
            keep_better(ascend(
                likelihood, start,
                std::min(race_evaluations, options_.max_iterations.value_or(race_evaluations))));
        }
        return best_end.first;
    }

    /// Nothing if the kernel overflows, or is indefinite, at that point.
    std::optional<Evaluation> attempt(Likelihood& likelihood, const arma::vec& point, Index spent) {
        const double part =
            (static_cast<double>(stage_) + 1 - std::exp(-static_cast<double>(spent) / 20)) /
            static_cast<double>(stages_.size());
        run_.report("learning",
                    (static_cast<double>(start_) + part) / static_cast<double>(options_.restarts));
        run_.check();
        ++evaluations;
        const Setting setting = space_.at(point);
        try {
            Evaluation found = likelihood.evaluate(setting, &space_.wanted());
            require_decomposable(std::isfinite(found.value) && found.slopes.is_finite());
            return found;
        } catch (const OverBudget&) {
            throw;
        } catch (const DataError&) {
            failure_ = failure_ ? failure_ : std::current_exception();
            return {};
        }
    }

    /// Returns the best point and its likelihood, unless the start itself has none.
    std::optional<std::pair<arma::vec, double>> ascend(Likelihood& likelihood, arma::vec point,
                                                       Index most) {
        const std::shared_ptr<const Data>& data = stages_[stage_];
        const auto count = static_cast<double>(data->y.n_elem);
        // A subset's optimum is only a start, so it need not be found closely.
        double enough = options_.tolerance * count * (data == stages_.back() ? 1 : 100);
        std::vector<double> peaks; // each value that was the highest so far
        Index spent = 0;
        Index idle = 0;
        Index patience = 10;
        bool is_best = false;
        const auto gain = [&] {
            return peaks.back() - peaks[peaks.size() - std::min(peaks.size(), judged_steps + 1)];
        };
        const auto is_flat = [&] {
            return idle >= patience || (peaks.size() > judged_steps && gain() < enough);
        };
        const Objective objective = [&](const arma::vec& at,
                                        arma::vec& gradient) -> std::optional<double> {
            std::optional<Evaluation> found = attempt(likelihood, at, spent++);
            ++idle;
            if (!found) { // a line search backs away from a high value
                return peaks.empty() || is_flat() || spent >= most
                           ? std::nullopt
                           : std::optional((peaks.front() - peaks.back()) / count + 10);
            }
            const double value = found->value;
            gradient = -space_.slopes(at, *found) / count;
            if (found->standard_error > 0) { // an estimate's slopes do not quite fit its values
                enough = std::max(enough, found->standard_error / 20);
                patience = 3;
            }
            if (peaks.empty() || value > peaks.back()) {
                peaks.push_back(value);
                point = at;
                idle = 0;
                if (!best || stage_ > best->stage ||
                    (stage_ == best->stage && value > best->evaluation.value)) {
                    best = Trial{at, data, stage_, std::move(*found)};
                    is_best = true;
                }
            }
            return is_flat() || spent >= most ? std::nullopt
                                              : std::optional((peaks.front() - value) / count);
        };
        // L-BFGS also ends when a line search fails, from which a fresh start often recovers.
        for (double before = -arma::datum::inf;
             spent == 0 ||
             (!peaks.empty() && !is_flat() && spent < most && peaks.back() > before + enough);) {
            before = peaks.empty() ? before : peaks.back();
            minimise(objective, point, space_.lower(), space_.upper());
        }
        if (peaks.empty()) {
            return {};
        }
        if (is_best || (best->data == data && best->evaluation.value == peaks.back())) {
            best->stop_reason =
                spent >= most && !is_flat() ? StopReason::iteration_limit : StopReason::converged;
            best->gap = (spent >= most || gain() < enough ? gain() : 0) / count;
        }
        return std::pair(point, peaks.back());
    }

    const ParameterSpace& space_;
    const GaussianProcess& options_;
    const Run& run_;
    std::vector<std::shared_ptr<const Data>> stages_;
    Index start_ = 0;
    Index stage_ = 0;
    std::exception_ptr failure_; ///< The first.
};

} // namespace

Learned learn(const Data& data, const Indices& order, const ParameterSpace& space,
              const GaussianProcess& options, const Run& run) {
    Ascents ascents(data, order, space, options, run);
    const auto stopped = until_stopped(run, [&] { ascents.run(); });
    if (!ascents.best) {
        run.check();
    }
    Trial& best = ascents.best.value();
    Summary summary{.stop_reason = stopped.value_or(best.stop_reason),
                    .gap = best.gap,
                    .iterations = ascents.evaluations,
                    .method = fmt::format("L-BFGS on {} parameters and {} samples", space.size(),
                                          best.data->size())};
    if (const auto warning = space.bound_warning(best.point)) {
        summary.warnings.push_back(*warning);
    }
    if (!stopped && space.explains_little(best.point)) {
        summary.warnings.emplace_back("the noise takes most of the targets' variance: if there is "
                                      "a signal, try restarts or another kernel");
    }
    return {std::move(best), std::move(summary), stopped.has_value()};
}

Run start_learning(const Data& data, const Kernel& kernel, const Control& control) {
    // The data and its subsets, the fits of this step and the best, and the optimiser's history.
    const double held =
        static_cast<double>(data.size()) * static_cast<double>(80 + 40 * columns_of(data.y)) +
        1500 * static_cast<double>(kernel.parameters().size());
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
