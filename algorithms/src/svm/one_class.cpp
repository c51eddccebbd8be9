#include "supervision.hpp"
#include "svm/machine.hpp"

#include <mercer/algorithms/one_class.hpp>
#include <mercer/detail/run/random.hpp>

namespace mercer {
namespace detail::svm {
namespace {

constexpr Index threshold_folds = 5;
/// So many held-out scores place a threshold of 5% to within half a point.
constexpr Index enough_scores = 2000;

struct WeightedScore {
    double score; ///< Σαᵢk(xᵢ, x), over the weight of the rows that were fitted.
    double weight;
};

class OneClassFit {
public:
    OneClassFit(const OneClassSvm& options, const FitContext& context, const Weights& weights)
        : options_(options), context_(context), weights_(weights) {}

    qp::Dual dual_on(Indices rows) const {
        qp::Dual dual = context_.dual_on(std::move(rows));
        dual.target.resize(dual.samples.size());
        dual.lower.resize(dual.samples.size());
        dual.upper = gather(weights_, dual.samples);
        start_with_sums(dual, options_.nu * weight_of(dual.samples));
        return dual;
    }

    Machine solve(const qp::Dual& dual) const {
        const double largest = power_of_two_near(std::ranges::max(dual.diagonal));
        const double total = options_.nu * weight_of(dual.samples);
        const double tolerance = options_.tolerance * std::min(1.0, total) * std::min(1.0, largest);
        return {dual, context_.solve_alone(dual, tolerance, 1)};
    }

    double weight_of(IndexSpan rows) const {
        const std::vector<double> own = gather(weights_, rows);
        return std::reduce(own.begin(), own.end());
    }

    /// Moves the boundary of `whole` to where it flags the part `rate` of held-out rows, and
    /// returns the part that it does flag. A training row's own score is no guide, since the row
    /// raises it.
    double place_threshold(Machine& whole, const Indices& rows, double rate) const {
        std::vector<WeightedScore> held_out = held_out_scores(whole, rows);
        std::ranges::sort(held_out, {}, &WeightedScore::score);
        const auto add_weight = [](double sum, const WeightedScore& own) {
            return sum + own.weight;
        };
        const double total = std::accumulate(held_out.begin(), held_out.end(), 0.0, add_weight);
        // A new score falls under the kth of n with the chance k/(n + 1).
        const double with_new_row = total * (1 + 1 / static_cast<double>(held_out.size()));
        auto lowest_kept = held_out.begin();
        double below = lowest_kept->weight;
        while (lowest_kept + 1 < held_out.end() &&
               below + lowest_kept[1].weight <= rate * with_new_row) {
            ++lowest_kept;
            below += lowest_kept->weight;
        }
        // Rows that tie with it stay inside, unless their score is 0, as that of any far sample is.
        const double least = std::min(lowest_kept->score, training_quantile(whole, rows, rate));
        const double threshold = least - 1e-9 * std::abs(least);
        whole.offset = -threshold * weights_.total();
        const auto inside =
            std::ranges::upper_bound(held_out, threshold, {}, &WeightedScore::score);
        return std::max(std::accumulate(held_out.begin(), inside, 0.0, add_weight), below) /
               with_new_row;
    }

private:
    /// A threshold above this would flag too many even of the training rows. Where few patterns
    /// recur, each fold scores them a little differently, so held-out scores can put it there.
    double training_quantile(Machine whole, const Indices& rows, double rate) const {
        whole.offset = 0;
        std::vector<double> values = context_.values(
            whole, gather(rows, Generator(0).choose(std::ssize(rows), enough_scores)));
        const auto quantile =
            values.begin() + static_cast<Index>(rate * static_cast<double>(values.size()));
        std::ranges::nth_element(values, quantile);
        return *quantile / weights_.total();
    }

    std::vector<WeightedScore> held_out_scores(const Machine& whole, const Indices& rows) const {
        const Indices order = Generator(context_.run().seed()).shuffled(rows);
        const Index folds = std::min(threshold_folds, std::ssize(rows));
        std::vector<WeightedScore> scores;
        for (Index fold = 0; fold < folds && std::ssize(scores) < enough_scores; ++fold) {
            Indices kept;
            Indices held;
            for (Index k = 0; k < std::ssize(order); ++k) {
                (k % folds == fold ? held : kept).push_back(order[k]);
            }
            qp::Dual dual = dual_on(kept);
            start_near(dual, whole.support, whole.beta, 1);
            Machine part = solve(dual);
            context_.run().check();
            part.offset = 0;
            const std::vector<double> values = context_.values(part, held);
            const double fitted = weight_of(kept);
            for (std::size_t k = 0; k < held.size(); ++k) {
                scores.push_back({values[k] / fitted, weights_[held[k]]});
            }
        }
        return scores;
    }

    const OneClassSvm& options_;
    const FitContext& context_;
    const Weights& weights_;
};

} // namespace
} // namespace detail::svm

OneClassModel OneClassSvm::fit(const Gram& gram, std::span<const double> given,
                               const Control& control) const {
    using namespace detail;
    check_options(*this);
    const Weights weights(given, impl(gram));
    const svm::FitContext context(gram, tolerance, max_iterations, 1, gram.size(), control);
    ModelData model{.algorithm = &row_of(OneClassSvm()), .classes = {-1, 1}, .state = SvmState{}};

    const svm::OneClassFit own(*this, context, weights);
    qp::Dual dual = own.dual_on(weights.positive_rows());
    svm::WarmStart(warm_start, model, gram.size()).apply(dual, 0);
    svm::Machine machine = own.solve(dual);
    // Samples on the boundary are within the gap of 0, on either side; this puts them all inside.
    if (machine.solution.stop_reason <= StopReason::stalled) {
        machine.offset += machine.solution.gap + 1e-12 * std::abs(machine.offset);
    }
    std::optional<double>& rate = model.as<SvmState>().false_alarm_rate;
    rate = own.weight_of(machine.support) / weights.total();
    if (false_alarm_rate && dual.samples.size() > 1) {
        const auto stopped = until_stopped(context.run(), [&] {
            rate = own.place_threshold(machine, dual.samples, *false_alarm_rate);
        });
        machine.solution.stop_reason = stopped.value_or(machine.solution.stop_reason);
    }
    return OneClassModel(context.finish(std::move(model), {machine}, {dual.samples}));
}

} // namespace mercer
