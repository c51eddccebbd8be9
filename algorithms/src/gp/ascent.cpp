#include "gp/ascent.hpp"

#include "gp/lbfgs.hpp"

namespace mercer::detail::gp {
namespace {

/// An ascent ends when this many steps together gain too little.
constexpr std::size_t judged_steps = 3;

class Ascent {
public:
    Ascent(const Landscape& landscape, const arma::vec& start, const AscentLimits& limits)
        : landscape_(landscape), limits_(limits),
          least_gain_(limits.tolerance * limits.observations), best_{start} {}

    Summit run(const Box& box) {
        const arma::vec strides =
            box.strides.is_empty() ? arma::ones(arma::size(box.lower)) : box.strides;
        const Objective objective = [&](const arma::vec& steps, arma::vec& gradient) {
            const arma::vec point = arma::min(arma::max(steps % strides, box.lower), box.upper);
            const std::optional<double> loss = loss_at(point, gradient);
            gradient %= strides;
            return loss;
        };
        // L-BFGS also ends when a line search fails, from which a fresh start often recovers.
        double before = 0;
        do {
            before = best_.score;
            minimise(objective, best_.point / strides, box.lower / strides, box.upper / strides);
        } while (!is_over() && best_.score > before + least_gain_);

        Summit summit{best_};
        if (!records_.empty()) {
            const bool is_spent = spent_ >= limits_.evaluations;
            summit.stop_reason =
                is_spent && !is_flat() ? StopReason::iteration_limit : StopReason::converged;
            summit.gap = is_spent || gain() < least_gain_ ? gain() / limits_.observations : 0;
        }
        return summit;
    }

private:
    double gain() const {
        return records_.back() -
               records_[records_.size() - std::min(records_.size(), judged_steps + 1)];
    }
    bool is_flat() const {
        return idle_ >= patience_ || (records_.size() > judged_steps && gain() < least_gain_);
    }
    bool is_over() const {
        return records_.empty() || is_flat() || spent_ >= limits_.evaluations ||
               (limits_.is_late && limits_.is_late());
    }

    /// What L-BFGS minimises: the fall from the first score, for each observation.
    std::optional<double> loss_at(const arma::vec& point, arma::vec& gradient) {
        const std::optional<Slope> found = landscape_(point);
        ++spent_;
        ++idle_;
        if (found &&
            found->standard_error > 0) { // an estimate's slopes do not quite fit its values
            least_gain_ = std::max(least_gain_, found->standard_error / 20);
            patience_ = 3;
        }
        if (found && found->score > best_.score) {
            best_ = {point, found->score};
            records_.push_back(found->score);
            idle_ = 0;
        }
        if (is_over()) {
            return {};
        }
        if (!found) { // a line search backs away from a high loss
            return (records_.front() - records_.back()) / limits_.observations + 10;
        }
        gradient = -found->gradient / limits_.observations;
        return (records_.front() - found->score) / limits_.observations;
    }

    const Landscape& landscape_;
    const AscentLimits& limits_;
    double least_gain_;
    ScoredPoint best_;
    std::vector<double> records_; ///< Each score that was the highest so far.
    Index spent_ = 0;
    Index idle_ = 0; ///< Evaluations since the last record.
    Index patience_ = 10;
};

} // namespace

Summit ascend(const Landscape& landscape, const arma::vec& start, const Box& box,
              const AscentLimits& limits) {
    return Ascent(landscape, start, limits).run(box);
}

} // namespace mercer::detail::gp
