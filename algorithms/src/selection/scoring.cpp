#include "selection/scoring.hpp"
#include "supervision.hpp"

#include <mercer/detail/model_data.hpp>
#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <set>

namespace mercer::detail {
namespace {

/// A smaller fold has no variance, ranking or recall to speak of.
constexpr Index least_scored_fold = 5;

/// The chance that one of `high` is above one of `low`, with ties as halves.
double chance_above(const arma::vec& high, arma::vec low) {
    std::sort(low.begin(), low.end());
    double sum = 0;
    for (const double value : high) {
        const auto [first, last] = std::equal_range(low.begin(), low.end(), value);
        sum += static_cast<double>((first - low.begin()) + (last - low.begin())) / 2;
    }
    return sum / static_cast<double>(high.n_elem * low.n_elem);
}

/// `members` has the columns of `margins` for each class.
double area_under_curve(const arma::mat& margins, const std::vector<Indices>& members) {
    const auto over = [&](std::size_t own, std::size_t other) -> arma::vec {
        const arma::vec all = margins(arma::uvec{other}, to_uvec(members[own])).t();
        return all(arma::find_finite(all));
    };
    std::vector<double> areas;
    for (std::size_t a = 0; a < members.size(); ++a) {
        for (std::size_t b = a + 1; b < members.size(); ++b) {
            if (const arma::vec low = -over(a, b), high = over(b, a);
                !low.is_empty() && !high.is_empty()) {
                areas.push_back(chance_above(high, low));
            }
        }
    }
    if (areas.empty()) {
        fail("the samples to score are all of one class, but an AUC needs two: use fewer folds");
    }
    return arma::mean(arma::vec(areas));
}

} // namespace

Scorer::Scorer(const Targets& targets, Metric metric) : targets_(targets), metric_(metric) {
    if (const auto* labels = std::get_if<Labels>(&targets)) {
        const std::set distinct(labels->values().begin(), labels->values().end());
        labels_.assign(distinct.begin(), distinct.end());
        for (const Label label : labels->values()) {
            classes_.push_back(std::ranges::lower_bound(labels_, label) - labels_.begin());
        }
    } else {
        check_targets(std::get<std::vector<double>>(targets), 1, size_of(targets));
    }
}

/// Each of `labels_` among the model's classes, or −1. Names are numbered within their own set, so
/// they are matched by spelling. So are bare integers, where the model's names are numbers too.
Indices Scorer::positions_in(const Model& model) const {
    const std::vector<std::string>& names = std::get<Labels>(targets_).names();
    const std::vector<std::string>& own = impl(model).label_names;
    const auto is_number = [](const std::string& name) {
        return to_number<double>(name).has_value();
    };
    const bool is_by_number =
        names == own || (names.empty() && !std::ranges::all_of(own, is_number));
    std::map<std::string, Index> known;
    for (Index k = 0; const Label label : model.classes()) {
        known[is_by_number ? std::to_string(label) : model.label_name(label)] = k++;
    }
    Indices positions;
    for (const Label label : labels_) {
        const auto found =
            known.find(is_by_number || names.empty() ? std::to_string(label) : names[label]);
        positions.push_back(found != known.end() ? found->second : -1);
    }
    return positions;
}

/// NaN where the model lacks either class.
arma::mat Scorer::margins(const Model& model, const arma::mat& values, IndexSpan rows) const {
    const Index count = std::ssize(model.classes());
    const bool is_by_pairs = count == 2 || algorithm_of(model).is_one_against_one;
    const Indices positions = positions_in(model);
    arma::mat result(labels_.size(), rows.size(), arma::fill::value(arma::datum::nan));
    for (Index k = 0; k < std::ssize(rows); ++k) {
        const Index own = positions[classes_[rows[k]]];
        for (Index c = 0; c < std::ssize(positions); ++c) {
            if (const auto [a, b] = std::minmax(own, positions[c]); a >= 0 && a != b) {
                const double for_b = is_by_pairs
                                         ? values(k, a * (2 * count - a - 1) / 2 + b - a - 1)
                                         : values(k, b) - values(k, a);
                result(c, k) = own == b ? for_b : -for_b;
            }
        }
    }
    return result;
}

arma::mat Scorer::outcomes(const Model& model, const Samples& x, IndexSpan rows,
                           const Control& control) const {
    const bool has_labels = std::holds_alternative<Labels>(targets_);
    if (is_for_classes(metric_) != has_labels || has_labels == model.classes().empty() ||
        (!has_labels && model.expansion().outputs() != 1) ||
        (metric_ == Metric::auc && algorithm_of(model).output == Output::clusters)) {
        fail<OptionError>("the metric {} does not suit this model of {} and {}", to_string(metric_),
                          model.algorithm(), has_labels ? "classes" : "quantities");
    }
    if (!has_labels) {
        return model.predict(x, control).t();
    }
    if (metric_ == Metric::auc) {
        return margins(model, model.expansion()(x, control), rows);
    }
    const Indices truth = gather(positions_in(model), gather(classes_, rows));
    arma::mat result(1, rows.size());
    if (metric_ == Metric::log_loss) {
        const arma::mat chances = model.probabilities(x, control);
        for (Index k = 0; k < std::ssize(rows); ++k) {
            result[k] = -std::log(std::clamp(truth[k] >= 0 ? chances(k, truth[k]) : 0, 1e-15, 1.0));
        }
    } else {
        std::ranges::transform(predict_positions(impl(model), x, control), truth, result.begin(),
                               std::equal_to());
    }
    return result;
}

double Scorer::score(const arma::mat& outcomes, IndexSpan rows) const {
    if (rows.empty()) {
        fail("there are no samples, but a score needs some");
    }
    if (const auto* values = std::get_if<std::vector<double>>(&targets_)) {
        const arma::vec y(gather(*values, rows));
        const double error = arma::mean(arma::square(outcomes.as_col() - y));
        return metric_ == Metric::rmse ? std::sqrt(error) : r_squared(error, arma::var(y, 1));
    }
    if (is_mean_over_samples(metric_)) {
        return arma::mean(outcomes.as_col());
    }
    std::vector<Indices> members(labels_.size());
    for (Index k = 0; k < std::ssize(rows); ++k) {
        members[classes_[rows[k]]].push_back(k);
    }
    if (metric_ == Metric::auc) {
        return area_under_curve(outcomes, members);
    }
    std::vector<double> recalls;
    for (const Indices& own : members) {
        if (!own.empty()) {
            recalls.push_back(arma::mean(outcomes.elem(to_uvec(own))));
        }
    }
    return arma::mean(arma::vec(recalls));
}

FoldScores::FoldScores(const Scorer& scorer, Metric metric, const std::vector<Fold>& folds,
                       Index repeats, Index candidates, const Run& run)
    : scorer_(scorer), folds_(folds), repeats_(repeats) {
    bool is_pooled = false;
    for (const Fold& fold : folds) {
        starts_.push_back(starts_.back() + std::ssize(fold.validation));
        is_pooled |=
            std::ssize(fold.validation) < least_scored_fold && !is_mean_over_samples(metric);
    }
    const Index pooled = is_pooled ? starts_.back() : 0;
    reserved_ =
        run.reserve(8 * static_cast<double>(candidates) *
                        static_cast<double>(std::ssize(folds) + pooled * scorer.outcome_size()),
                    "keeping the scores");
    scores_.zeros(folds.size(), candidates);
    outcomes_.zeros(scorer.outcome_size(), pooled * candidates);
}

void FoldScores::record(Index fold, Index candidate, const Model& model, const Samples& x,
                        const Control& control) {
    const Indices& rows = folds_[fold].validation;
    const arma::mat own = scorer_.outcomes(model, x.subset(rows), rows, control);
    if (outcomes_.is_empty()) {
        scores_(fold, candidate) = scorer_.score(own, rows);
    } else {
        outcomes_(0, candidate * starts_.back() + starts_[fold], arma::size(own)) = own;
    }
}

arma::mat FoldScores::finish(const Peers& peers) {
    scores_ = peers.sum(std::move(scores_));
    outcomes_ = peers.sum(std::move(outcomes_));
    const Index each = std::ssize(folds_) / repeats_;
    for (Index first = 0; first < std::ssize(folds_) && !outcomes_.is_empty(); first += each) {
        Indices rows;
        for (const Fold& fold : std::span(folds_).subspan(first, each)) {
            rows.insert(rows.end(), fold.validation.begin(), fold.validation.end());
        }
        for (Index c = 0; c < columns_of(scores_); ++c) {
            if (auto own = scores_.col(c).subvec(first, first + each - 1); !own.has_nan()) {
                own.fill(scorer_.score(
                    columns_view(outcomes_, c * starts_.back() + starts_[first], std::ssize(rows)),
                    rows));
            }
        }
    }
    return scores_;
}

} // namespace mercer::detail
