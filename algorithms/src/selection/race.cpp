#include "selection/race.hpp"

namespace mercer::detail {
namespace {

/// Smaller folds are quickly done, and their scores are noisy.
constexpr std::size_t least_validated = 400;
/// A hopeless candidate has this many times the leader's loss, in one fold or in each of two.
constexpr std::array<double, racing_folds> hopeless_ratios = {1.5, 1.2};

} // namespace

bool can_race(Metric metric, const std::vector<Fold>& folds) {
    const auto is_large = [&](const Fold& fold) {
        // In time order, the first folds train on fewer rows, and so may favour another model.
        return fold.validation.size() >= least_validated &&
               10 * fold.training.size() >= 9 * folds.back().training.size();
    };
    return (metric == Metric::accuracy || is_lower_better(metric)) &&
           std::ssize(folds) >= 2 * racing_folds && std::ranges::all_of(folds, is_large);
}

std::vector<bool> find_hopeless(const arma::mat& scores, Metric metric,
                                const std::vector<Fold>& folds) {
    const arma::mat losses = is_lower_better(metric) ? scores : arma::mat(1 - scores);
    const double ratio = hopeless_ratios[losses.n_rows - 1];
    const arma::vec leader = losses.col(
        arma::sum(losses, 0).eval().replace(arma::datum::nan, arma::datum::inf).index_min());
    std::vector<bool> is_hopeless(losses.n_cols, true);
    for (arma::uword c = 0; c < losses.n_cols; ++c) {
        for (Index fold = 0; fold < rows_of(losses); ++fold) {
            // A few mistakes more or less are chance, and they make most of a classifier's loss.
            const auto rows = static_cast<double>(folds[fold].validation.size());
            const double chance =
                is_for_classes(metric) ? 2 * std::sqrt((losses(fold, c) + leader[fold]) / rows) : 0;
            is_hopeless[c] = is_hopeless[c] && losses(fold, c) > ratio * leader[fold] + chance;
        }
    }
    return is_hopeless;
}

} // namespace mercer::detail
