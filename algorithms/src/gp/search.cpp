#include "gp/search.hpp"

#include "gp/lbfgs.hpp"

#include <mercer/detail/require.hpp>

namespace mercer::detail::gp {
namespace {

constexpr Index default_evaluations = 500;
/// What each of the two first starts may spend, before the better goes on.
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
    }

    void run() {
        Generator random(run_.seed() + 1);
        for (start_ = 0; start_ < options_.restarts; ++start_) {
            arma::vec point = start_ == 0 ? space_.given() : space_.random_point(random);
            for (stage_ = 0; stage_ < std::ssize(stages_); ++stage_) {
                const std::unique_ptr<Likelihood> likelihood =
                    make_likelihood(*stages_[stage_], run_);
                if (start_ == 0 && stage_ == 0) {
                    point = race(*likelihood);
                }
                const auto end = ascend(*likelihood, stage_ > 0 ? space_.reopened(point) : point,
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

    std::optional<Trial> best; ///< On the most samples so far.
    Index evaluations = 0;

private:
    /// The user's values may be far better than the typical ones, or lie on a plateau.
    arma::vec race(Likelihood& likelihood) {
        if (arma::abs(space_.given() - space_.typical()).max() < 0.1) {
            return space_.given();
        }
        const Index most =
            std::min(race_evaluations, options_.max_iterations.value_or(race_evaluations));
        const auto given = ascend(likelihood, space_.given(), most);
        const auto typical = ascend(likelihood, space_.typical(), most);
        return !typical                                    ? space_.given()
               : given && given->second >= typical->second ? given->first
                                                           : typical->first;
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
                if (!best || data->size() > best->data->size() ||
                    (data == best->data && value > best->evaluation.value)) {
                    best = Trial{at, data, std::move(*found)};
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
    return {std::move(best), std::move(summary), stopped.has_value()};
}

Run start_learning(const Data& data, const Kernel& kernel, const Control& control) {
    // The data and its subsets, and the fits of this step and the best.
    const double held =
        static_cast<double>(data.size()) * static_cast<double>(80 + 40 * columns_of(data.y));
    const BoundKernel few(kernel, data.all.subset(gather(data.rows, spread(data.size(), 256))));
    const Run run = start_run(control, few, "this Gaussian process", {.held = held});
    require_covariance(data, kernel, run);
    return run;
}

void require_covariance(const Data& data, const Kernel& kernel, const Run& run) {
    if (!kernel.is_valid_by_construction()) {
        require_semidefinite(
            fmt::format("a Gaussian process with the kernel {:.100}", kernel.text()),
            impl(make_kernel_gram({kernel, data.own_samples(), run})), run);
    }
}

} // namespace mercer::detail::gp
