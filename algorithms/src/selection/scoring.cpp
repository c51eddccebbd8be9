#include "selection/scoring.hpp"

#include "supervision.hpp"
#include <mercer/detail/class_curves.hpp>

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

/// The precision at each distinct value, weighted by the recall that it adds.
double average_precision(const arma::vec& values, const arma::uvec& is_member) {
    const arma::uvec order = arma::sort_index(values, "descend");
    double sum = 0;
    double found = 0;
    double counted = 0;
    for (arma::uword k = 0; k < order.n_elem; ++k) {
        found += static_cast<double>(is_member[order[k]]);
        if (k + 1 == order.n_elem || values[order[k + 1]] != values[order[k]]) {
            sum += (found - std::exchange(counted, found)) * found / static_cast<double>(k + 1);
        }
    }
    return found > 0 ? sum / found : arma::datum::nan;
}

} // namespace

void require_one_per_output(Index targets, const Model& model) {
    if (model.expansion().outputs() != targets) {
        fail("the model predicts {} quantities for each sample, but there are targets for {}",
             model.expansion().outputs(), targets);
    }
}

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

double lead_of(const Model& model, const arma::mat& values, Index row, Index own, Index other) {
    const Index count = std::ssize(model.classes());
    const bool is_by_pairs = columns_of(values) != count || algorithm_of(model).is_one_against_one;
    const Index a = std::min(own, other);
    const Index b = std::max(own, other);
    const double for_b = is_by_pairs ? values(row, a * (2 * count - a - 1) / 2 + b - a - 1)
                                     : values(row, b) - values(row, a);
    return own == b ? for_b : -for_b;
}

arma::mat least_margins(const Model& model, const arma::mat& values) {
    const Index count = std::ssize(model.classes());
    arma::mat margins(values.n_rows, count, arma::fill::value(arma::datum::inf));
    for (Index own = 0; own < count; ++own) {
        for (Index other = 0; other < count; ++other) {
            for (Index row = 0; other != own && row < rows_of(values); ++row) {
                margins(row, own) =
                    std::min(margins(row, own), lead_of(model, values, row, own, other));
            }
        }
    }
    return margins;
}

/// Where the model lacks a class, its margin is NaN for the AUC, and otherwise −∞.
arma::mat Scorer::margins(const Model& model, const arma::mat& values, IndexSpan rows) const {
    const arma::mat least = metric_ == Metric::auc ? arma::mat() : least_margins(model, values);
    const Indices positions = positions_in(model);
    arma::mat result(labels_.size(), rows.size());
    for (Index k = 0; k < std::ssize(rows); ++k) {
        const Index truth = positions[classes_[rows[k]]];
        for (Index c = 0; const Index position : positions) {
            double& margin = result(c++, k);
            if (metric_ == Metric::auc) {
                margin = std::min(truth, position) >= 0 && truth != position
                             ? lead_of(model, values, k, truth, position)
                             : arma::datum::nan;
                continue;
            }
            margin = position >= 0 ? least(k, position) : -arma::datum::inf;
        }
    }
    return result;
}

arma::mat Scorer::outcomes(const Model& model, const Samples& x, IndexSpan rows,
                           const Control& control) const {
    const bool has_labels = std::holds_alternative<Labels>(targets_);
    if (is_for_classes(metric_) != has_labels || has_labels == model.classes().empty() ||
        (ranks() && algorithm_of(model).output == Output::clusters)) {
        fail<OptionError>("the metric {} does not suit this model of {} and {}", to_string(metric_),
                          model.algorithm(), has_labels ? "classes" : "quantities");
    }
    if (!has_labels) {
        require_one_per_output(1, model);
        return model.predict(x, control).t();
    }
    const Indices positions = positions_in(model);
    arma::mat result(outcome_size(), rows.size());
    Indices winners(rows.size());
    if (ranks()) {
        const arma::mat values = model.expansion()(x, control);
        result.tail_rows(labels_.size()) = margins(model, values, rows);
        algorithm_of(model).decide(impl(model), values.memptr(), rows_of(values), winners);
    } else {
        winners = predict_positions(impl(model), x, control);
    }
    std::vector<double> own_classes(model.classes().size(), -1);
    for (std::size_t c = 0; c < positions.size(); ++c) {
        if (positions[c] >= 0) {
            own_classes[positions[c]] = static_cast<double>(c);
        }
    }
    result.row(0) = arma::rowvec(gather(own_classes, winners));
    if (metric_ == Metric::log_loss) {
        const arma::mat chances = model.probabilities(x, control);
        for (Index k = 0; k < std::ssize(rows); ++k) {
            const Index truth = positions[classes_[rows[k]]];
            result(1, k) = -std::log(std::clamp(truth >= 0 ? chances(k, truth) : 0, 1e-15, 1.0));
        }
    }
    return result;
}

double Scorer::class_score(const arma::mat& outcomes, const arma::vec& truth, Index own) const {
    const arma::uvec is_member = truth == static_cast<double>(own);
    if (metric_ == Metric::average_precision) {
        return average_precision(outcomes.row(1 + own).t(), is_member);
    }
    const arma::uvec is_given = outcomes.row(0).t() == static_cast<double>(own);
    const auto count = [](const arma::uvec& flags) {
        return static_cast<double>(arma::accu(flags));
    };
    const double right = count(is_member % is_given);
    if (metric_ == Metric::f1) {
        return is_member.max() + is_given.max() > 0
                   ? 2 * right / (count(is_member) + count(is_given))
                   : arma::datum::nan;
    }
    return is_member.max() > 0 ? right / count(is_member) : arma::datum::nan;
}

double Scorer::score(const arma::mat& outcomes, IndexSpan rows) const {
    if (rows.empty()) {
        fail("there are no samples, but a score needs some");
    }
    if (const auto* values = std::get_if<std::vector<double>>(&targets_)) {
        const arma::vec y(gather(*values, rows));
        if (metric_ == Metric::mae) {
            return arma::mean(arma::abs(outcomes.as_col() - y));
        }
        const double error = arma::mean(arma::square(outcomes.as_col() - y));
        return metric_ == Metric::rmse ? std::sqrt(error) : r_squared(error, arma::var(y, 1));
    }
    const auto truth = arma::conv_to<arma::vec>::from(gather(classes_, rows));
    if (metric_ == Metric::accuracy) {
        return static_cast<double>(arma::accu(outcomes.as_col() == truth)) /
               static_cast<double>(rows.size());
    }
    if (metric_ == Metric::log_loss) {
        return arma::mean(outcomes.row(1));
    }
    if (metric_ == Metric::auc) {
        std::vector<Indices> members(labels_.size());
        for (Index k = 0; k < std::ssize(rows); ++k) {
            members[classes_[rows[k]]].push_back(k);
        }
        return area_under_curve(outcomes.tail_rows(labels_.size()), members);
    }
    std::vector<double> scores;
    const bool is_of_second = labels_.size() == 2 && metric_ != Metric::balanced_accuracy;
    for (Index own = is_of_second ? 1 : 0; own < std::ssize(labels_); ++own) {
        if (const double value = class_score(outcomes, truth, own); !std::isnan(value)) {
            scores.push_back(value);
        }
    }
    return scores.empty() ? 0 : arma::mean(arma::vec(scores));
}

bool Scorer::can_score(IndexSpan rows) const {
    if (is_mean_over_samples(metric_)) {
        return true;
    }
    if (std::ssize(rows) < least_scored_fold) {
        return false;
    }
    if (const auto* values = std::get_if<std::vector<double>>(&targets_)) {
        const auto [low, high] = std::ranges::minmax(gather(*values, rows));
        return metric_ != Metric::r2 || low < high;
    }
    const auto [low, high] = std::ranges::minmax(gather(classes_, rows));
    return low < high;
}

arma::mat Scorer::blind_outcomes(const Fold& fold) const {
    arma::mat outcomes(outcome_size(), fold.validation.size(),
                       arma::fill::zeros); // all margins tie
    if (fold.training.empty()) {
        return outcomes;
    }
    if (const auto* values = std::get_if<std::vector<double>>(&targets_)) {
        return outcomes.fill(arma::mean(arma::vec(gather(*values, fold.training))));
    }
    arma::vec counts(labels_.size(), arma::fill::zeros);
    for (const Index row : fold.training) {
        ++counts[classes_[row]];
    }
    outcomes.row(0).fill(static_cast<double>(counts.index_max()));
    if (metric_ == Metric::log_loss) {
        const arma::vec shares = arma::clamp(arma::normalise(counts, 1), 1e-15, 1);
        outcomes.row(1) = -arma::log(shares(to_uvec(gather(classes_, fold.validation)))).t();
    }
    return outcomes;
}

double Scorer::baseline() const {
    const Indices rows = sequence(size_of(targets_));
    return metric_ == Metric::auc ? 0.5 : score(blind_outcomes({rows, rows}), rows);
}

double baseline_on_folds(const Scorer& scorer, const std::vector<Fold>& folds, Index repeats,
                         const Run& run) {
    FoldScores scores(scorer, folds, repeats, 1, run);
    for (Index k = 0; k < std::ssize(folds); ++k) {
        scores.record(k, 0, scorer.blind_outcomes(folds[k]));
    }
    return arma::mean(scores.finish().col(0));
}

Targets Scorer::to_targets(const arma::vec& predictions) const {
    if (const auto* labels = std::get_if<Labels>(&targets_)) {
        return Labels(gather(labels_, arma::conv_to<Indices>::from(predictions)), labels->names());
    }
    return to_vector(predictions);
}

FoldScores::FoldScores(const Scorer& scorer, const std::vector<Fold>& folds, Index repeats,
                       Index candidates, const Run& run, bool keeps_predictions)
    : scorer_(scorer), folds_(folds), repeats_(repeats) {
    bool is_pooled = false;
    for (const Fold& fold : folds) {
        starts_.push_back(starts_.back() + std::ssize(fold.validation));
        is_pooled |= !scorer.can_score(fold.validation);
    }
    const Index pooled = is_pooled ? starts_.back() : 0;
    const Index each = starts_[folds.size() / repeats];
    const Index kept =
        keeps_predictions && 64 * static_cast<double>(each * candidates) <=
                                 static_cast<double>(std::max(run.memory(), Budget::least_enforced))
            ? each
            : 0;
    reserved_ = run.reserve(
        8 * static_cast<double>(candidates) *
            static_cast<double>(std::ssize(folds) + kept + pooled * scorer.outcome_size()),
        "keeping the scores");
    scores_.zeros(folds.size(), candidates);
    predictions_.zeros(kept, candidates);
    outcomes_.zeros(scorer.outcome_size(), pooled * candidates);
}

void FoldScores::record(Index fold, Index candidate, const Model& model, const Samples& x,
                        const Control& control) {
    const Indices& rows = folds_[fold].validation;
    record(fold, candidate, scorer_.outcomes(model, x.subset(rows), rows, control));
}

void FoldScores::record(Index fold, Index candidate, const arma::mat& outcomes) {
    const Indices& rows = folds_[fold].validation;
    if (starts_[fold] < rows_of(predictions_)) {
        predictions_(starts_[fold], candidate, arma::size(rows.size(), 1)) = outcomes.row(0).t();
    }
    if (outcomes_.is_empty()) {
        scores_(fold, candidate) = scorer_.score(outcomes, rows);
    } else {
        outcomes_(0, candidate * starts_.back() + starts_[fold], arma::size(outcomes)) = outcomes;
    }
}

arma::mat FoldScores::finish(const Peers& peers) {
    scores_ = peers.sum(std::move(scores_));
    outcomes_ = peers.sum(std::move(outcomes_));
    // Each process decides by its own memory whether it keeps them.
    if (peers.least(rows_of(predictions_)) > 0) {
        predictions_ = peers.sum(std::move(predictions_));
    } else {
        predictions_.reset();
    }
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

std::optional<HeldOutPredictions> FoldScores::predictions(Index candidate) const {
    if (predictions_.is_empty()) {
        return {};
    }
    Indices rows;
    Indices folds;
    for (Index k = 0; starts_[k] < rows_of(predictions_); ++k) {
        rows.insert(rows.end(), folds_[k].validation.begin(), folds_[k].validation.end());
        folds.resize(rows.size(), k);
    }
    Indices order = sequence(std::ssize(rows));
    std::ranges::stable_sort(order, {}, [&](Index k) { return rows[k]; });
    return HeldOutPredictions{gather(rows, order), gather(folds, order),
                              scorer_.to_targets(gather(predictions_.col(candidate), order))};
}

} // namespace mercer::detail
