// The general dual on explicit features, by the proximal point method: each outer step solves
//
//     min ½‖w‖² + Σ envelopeᵥ(φ·w + b),   whose slope is βᵥ = clip(β̄ᵥ + σ·(targetᵥ − φ·w − b)),
//
// by Newton's method, then moves β̄ to β and raises σ. This is an augmented Lagrangian of the
// primal, so b is not penalised, and only the free variables enter the Hessian.
#include "solvers/qp/variables.hpp"

#include <mercer/detail/low_rank/features.hpp>

namespace mercer::detail::qp {
namespace {

constexpr double growth = 4;
/// A gap of this part of the scores' range can be reached in double. A tolerance that is smaller is
/// approached in steps, so that there is a checked point to return if it cannot be met.
constexpr double reachable_gap = 1e-7;

class NewtonSolver {
public:
    NewtonSolver(const Features& all, const Dual& dual, const Limits& limits, const Run& run)
        : features_(all.subset(dual.samples)), dual_(dual), limits_(limits), run_(run),
          rank_(all.rank()), samples_(std::ssize(dual.samples)),
          groups_(dual.groups.empty() ? 1 : 2), anchor_(dual.start), beta_(dual.target.size()),
          sums_(groups_, arma::fill::zeros), point_(rank_ + groups_, arma::fill::zeros),
          image_(rank_, arma::fill::zeros), values_(samples_, arma::fill::zeros) {
        anchor_.resize(beta_.size());
        for (Index v = 0; v < size(); ++v) {
            sums_[group(v)] += anchor_[v];
            width_ = std::max(width_, dual.upper[v] - dual.lower[v]);
        }
        length_ = std::sqrt(arma::sum(arma::square(features_.columns(spread(samples_, 64)))).max());
    }

    Solution solve() {
        Solution result;
        std::optional<Solution> best; // of those that were measured
        bool is_measured = false;
        const auto stopped = until_stopped(run_, [&] {
            move_to(anchor_);
            point_.head(rank_) = image_;
            values_ = values_of(image_);
            const arma::vec scores = arma::vec(dual_.target).head(samples_) - values_;
            const double range =
                dual_.keeps_sums ? scores.max() - scores.min() : 2 * arma::abs(scores).max();
            const double scale = std::max(range, limits_.tolerance) / 2;
            point_.tail(groups_).fill(dual_.keeps_sums ? arma::mean(scores) : 0);
            sigma_ = std::min(width_ / scale, 10 / (length_ * length_ + 1e-300));
            const double first = sigma_;
            aim_ = std::max(limits_.tolerance, reachable_gap * scale);
            for (Index beyond = 0; beyond < 5 && !is_spent();
                 beyond += sigma_ > last_sigma() ? 1 : 0) {
                run_.report("training",
                            std::log(sigma_ / first) / std::log(growth * last_sigma() / first));
                is_measured = minimise();
                anchor_ = beta_;
                if (is_measured && measure(result) < limits_.tolerance) {
                    return;
                }
                if (is_measured && (!best || result.gap < best->gap)) {
                    best = result;
                }
                if (is_measured && result.gap < aim_) {
                    aim_ = std::max(limits_.tolerance, aim_ / 100);
                    beyond = 0;
                } else {
                    sigma_ *= growth;
                }
            }
        });
        // Past the tolerance that can be reached, a larger σ only magnifies rounding.
        if (best && (stopped || !is_measured || !(result.gap <= best->gap))) {
            result = *best;
        } else if (stopped || !is_measured) {
            measure_roughly(result);
        }
        if (stopped || !is_measured || result.gap >= limits_.tolerance) {
            result.stop_reason =
                stopped.value_or(is_spent() ? StopReason::iteration_limit : StopReason::stalled);
        }
        result.iterations = iterations_;
        return result;
    }

private:
    Index size() const { return std::ssize(beta_); }
    Index group(Index v) const { return dual_.group(v); }
    Index owner(Index v) const { return v < samples_ ? v : v - samples_; }
    /// From this σ on, no score can be further off than the aim.
    double last_sigma() const { return 4 * width_ / aim_; }
    bool is_spent() const { return iterations_ >= limits_.max_iterations.value_or(5000); }
    bool is_inside(Index v, double value) const {
        return value > dual_.lower[v] && value < dual_.upper[v];
    }
    double clip(Index v, double value) const {
        return std::clamp(value, dual_.lower[v], dual_.upper[v]);
    }
    double unclipped(Index v) const {
        return anchor_[v] +
               sigma_ * (dual_.target[v] - values_[owner(v)] - point_[rank_ + group(v)]);
    }
    arma::vec values_of(const arma::vec& w) const {
        return features_.values(arma::resize(w, rank_ + 1, 1), run_);
    }

    /// Sets β, and updates Φᵀβ from the samples that changed.
    void move_to(std::vector<double> beta) {
        Indices moved;
        Coefficients amounts;
        for (Index s = 0; s < samples_; ++s) {
            double change = 0;
            for (Index v = s; v < size(); v += samples_) {
                change += beta[v] - beta_[v];
            }
            if (change != 0) {
                amounts.add(std::ssize(moved), change);
                moved.push_back(s);
            }
        }
        amounts.end_output();
        image_ += features_.combine(moved, amounts, run_).head_rows(rank_);
        beta_ = std::move(beta);
    }

    /// From at most `most` of the free variables, evenly spread.
    arma::mat hessian(Index most) const {
        arma::mat h(rank_ + groups_, rank_ + groups_, arma::fill::zeros);
        for (Index g = 0; g < groups_; ++g) {
            Indices free;
            for (Index v = 0; v < size(); ++v) {
                if (group(v) == g && is_inside(v, beta_[v])) {
                    free.push_back(owner(v));
                }
            }
            const Indices some = gather(free, spread(std::ssize(free), most));
            arma::uvec at = arma::regspace<arma::uvec>(0, rank_);
            at.back() += g;
            h(at, at) += features_.subset(some).second_moment(
                [&](Index) {
                    return sigma_ * static_cast<double>(free.size()) /
                           static_cast<double>(some.size());
                },
                run_);
            h(at.back(), at.back()) += free.empty() ? sigma_ : 0;
        }
        if (!dual_.keeps_sums) { // b stays at 0
            h.col(rank_).zeros();
            h.row(rank_).zeros();
            h(rank_, rank_) = 1;
        }
        h.diag() += arma::resize(arma::ones(rank_), rank_ + groups_, 1);
        return h;
    }

    /// The minimum along `step`, where the slope is piecewise linear and rising.
    double search(const arma::vec& step, const arma::vec& changes) const {
        const double square = arma::dot(step.head(rank_), step.head(rank_));
        const double base =
            arma::dot(point_.head(rank_), step.head(rank_)) + arma::dot(sums_, step.tail(groups_));
        double low = 0;
        double high = infinity;
        double t = 1;
        for (int trial = 0; trial < 60; ++trial) {
            double slope = base + t * square;
            double curvature = square;
            for (Index v = 0; v < size(); ++v) {
                const double change = changes[owner(v)] + step[rank_ + group(v)];
                const double value = unclipped(v) - sigma_ * t * change;
                slope -= clip(v, value) * change;
                curvature += is_inside(v, value) ? sigma_ * change * change : 0;
            }
            (slope < 0 ? low : high) = t;
            const double next = t - slope / curvature;
            if (slope == 0 || std::abs(next - t) < 1e-3 * t) {
                break;
            }
            t = next > low && next < high ? next : high < infinity ? (low + high) / 2 : 4 * t;
        }
        return t;
    }

    /// Solves roughly while β̄ is still far from β. Returns whether it went on to full accuracy.
    bool minimise() {
        double last_change = infinity;
        for (Index inner = 0;; ++inner, ++iterations_) {
            std::vector<double> beta(size());
            arma::vec excess = sums_;
            double distance = 0;
            for (Index v = 0; v < size(); ++v) {
                beta[v] = clip(v, unclipped(v));
                excess[group(v)] -= beta[v];
                distance = std::max(distance, std::abs(beta[v] - anchor_[v]) / sigma_);
            }
            if (!dual_.keeps_sums) {
                excess.zeros();
            }
            move_to(std::move(beta));
            const arma::vec gradient = arma::join_cols(point_.head(rank_) - image_, excess);
            const bool is_near = distance < aim_ / 3;
            const bool is_exact = length_ * arma::norm(gradient.head(rank_)) < aim_ / 8 &&
                                  arma::abs(excess).max() < 1e-7 * width_;
            if (is_exact || inner == 200 || is_spent() ||
                (!is_near && last_change < 0.3 * distance)) {
                return is_near;
            }
            const Index most = (8 + 2 * inner) * (rank_ + 1);
            const arma::vec step =
                -Cholesky::of_nearly_definite(hessian(most), run_).solve(gradient);
            const arma::vec changes = values_of(step.head(rank_));
            const double t = search(step, changes);
            point_ += t * step;
            values_ += t * changes;
            last_change =
                arma::abs(changes + step[rank_]).max() + std::abs(step.back() - step[rank_]);
        }
    }

    void describe(const arma::vec& values, Solution& result) const {
        Variables variables(dual_);
        for (Index v = 0; v < size(); ++v) {
            variables.set_beta(v, beta_[v]);
        }
        variables.subtract({values.memptr(), values.n_elem});
        result.beta = beta_;
        result.objective = variables.objective(dual_);
        Extremes extremes = variables.extremes();
        if (!dual_.keeps_sums) { // the scores must then lie on the right sides of 0
            extremes.highest[0] = std::max(extremes.highest[0], 0.0);
            extremes.lowest[0] = std::min(extremes.lowest[0], 0.0);
        }
        result.gap = std::max(extremes.gap(), 0.0);
        result.offsets = variables.offsets();
    }

    /// The KKT violation of β itself, from a fresh product.
    double measure(Solution& result) const {
        describe(values_of(image_), result);
        return result.gap;
    }

    void measure_roughly(Solution& result) const {
        describe(values_, result);
        std::copy_n(point_.begin() + rank_, groups_, result.offsets.begin());
    }

    Features features_;
    const Dual& dual_;
    const Limits& limits_;
    const Run& run_;
    Index rank_;
    Index samples_;
    Index groups_;
    std::vector<double> anchor_; ///< β̄
    std::vector<double> beta_;
    arma::vec sums_;    ///< What β must add up to in each group.
    arma::vec point_;   ///< w, then b for each group.
    arma::vec image_;   ///< Φᵀβ, which equals w at the solution.
    arma::vec values_;  ///< Φw
    double width_ = 0;  ///< Of the widest box.
    double length_ = 0; ///< Of a long feature vector.
    double sigma_ = 1;
    double aim_ = 0; ///< The gap that it is working towards.
    Index iterations_ = 0;
};

} // namespace

Solution solve_on_features(const Features& features, const Dual& dual, const Limits& limits,
                           const Run& run) {
    return NewtonSolver(features, dual, limits, run).solve();
}

} // namespace mercer::detail::qp
