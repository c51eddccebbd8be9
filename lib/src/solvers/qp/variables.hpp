#pragma once

#include <mercer/detail/solvers/qp.hpp>

#include <limits>

#include <mercer/detail/simd/smo.hpp>

namespace mercer::detail::qp {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A group is optimal when no variable that can rise scores higher than one that can fall.
struct Extremes {
    std::array<double, max_groups> highest = {-infinity, -infinity};
    std::array<double, max_groups> lowest = {infinity, infinity};

    double gap() const { return std::max(highest[0] - lowest[0], highest[1] - lowest[1]); }
};

/// The state of a dual, or of the part of one that belongs to some of its samples.
class Variables {
public:
    /// With the scores of β = 0.
    explicit Variables(const Dual& dual);
    /// The part for the samples at `positions`.
    Variables select(IndexSpan positions) const;
    /// The variables of the samples at `positions`, in the order that `select` gives them.
    Indices variables_of(IndexSpan positions) const;

    Index size() const { return std::ssize(beta_); }
    Index sample_count() const { return std::ssize(samples); }
    /// The position of a variable's sample.
    Index owner(Index v) const { return v < sample_count() ? v : v % sample_count(); }

    const std::vector<double>& beta() const { return beta_; }
    void set_beta(Index v, double value);
    bool is_free(Index v) const { return rise_mask_[v] == fall_mask_[v]; }
    /// The score, or −∞ if the variable is at its upper bound.
    double rise_score(Index v) const { return scores[v] + rise_mask_[v]; }
    /// The score, or +∞ if the variable is at its lower bound.
    double fall_score(Index v) const { return scores[v] + fall_mask_[v]; }
    /// How far the score is from making the variable part of a violating pair; at most 0 if it is.
    double slack(Index v, const Extremes& e) const {
        return std::min(e.lowest[groups[v]] - rise_score(v), fall_score(v) - e.highest[groups[v]]);
    }

    /// The first variable of a group; for `group_count`, the end of the last.
    Index group_start(Index group) const;
    simd::ScoreRange range(Index group) const;
    Extremes extremes() const;
    /// For each group, the mean score of the free variables or, with none, the middle of the range
    /// that is optimal.
    std::array<double, max_groups> offsets() const;
    double objective(const Dual& dual) const;
    /// Takes a change in Kβ, one number a sample, off the scores.
    void subtract(std::span<const double> change);

    Indices samples;
    std::vector<double> diagonal;
    std::vector<double> scores; ///< target − Kβ: the negative gradient.
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<std::uint8_t> groups;
    Index group_count = 1;

private:
    Variables() = default;

    std::vector<double> beta_;
    std::vector<float> rise_mask_;
    std::vector<float> fall_mask_;
};

/// New values for some variables.
struct Step {
    Indices variables;
    std::vector<double> values;
};

/// A change in β, summed by sample.
struct Change {
    Change(const Variables& variables, const Step& step);

    Indices positions;
    std::vector<double> amounts;
    double norm1 = 0;
    double norm2 = 0;
};

} // namespace mercer::detail::qp
