#pragma once

#include "solvers/qp/level.hpp"

#include <optional>

namespace mercer::detail::qp {

/// Tracks how far each sample's score may be from its value in double, and recomputes those that
/// could be on the wrong side.
///
/// Until some scores have been recomputed, the allowance is the bound on float's error, summed over
/// every change. That is hundreds of times too high, and rounded samples have none. From then on it
/// is a multiple of the largest error that has been found, for the distance that β has gone.
class Audit {
public:
    Audit(const GramNode& gram, const Dual& dual, Level& level, const Run& run);

    /// Takes note of what the level has done. It must be called before anything below.
    void follow();
    /// The largest that the gap can really be.
    double worst_gap() const;
    void recheck_doubtful();
    void recheck_all();
    /// Takes every score to be exact if some, far apart, are within `tolerance` of it.
    bool accept_by_sample(double tolerance);

private:
    /// The solver's changes on float tiles, summed from the start in two ways.
    struct Progress {
        double drift = 0;    ///< As `Level::drift`.
        double distance = 0; ///< In the Euclidean norm, in which independent errors add.
    };

    double error(Index v) const;
    /// The distance since a sample's score was exact, weighted by the size of its entries.
    double exposure(Index position) const;
    /// The samples whose scores may be on the wrong side, the likeliest first.
    Indices doubtful_samples() const;
    /// The support vectors whose scores are not exact, if they could spoil the objective.
    Indices rough_support() const;
    /// Kβ at some samples.
    std::vector<double> exact_product(const Indices& positions) const;
    void recompute(Indices positions);

    const GramNode& gram_;
    Bound bound_;
    const Dual& dual_;
    Level& level_;
    Variables& variables_;
    const Run& run_;
    double mean_diagonal_ = 0;
    Progress now_;
    std::vector<Progress> when_exact_; ///< By sample.
    std::vector<double> followed_beta_;
    double followed_path_ = 0;
    std::optional<double> error_rate_; ///< The largest error that was found, over its exposure.
};

} // namespace mercer::detail::qp
