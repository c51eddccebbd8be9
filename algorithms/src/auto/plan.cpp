#include "auto/plan.hpp"

#include "selection/copies.hpp"
#include "supervision.hpp"

#include <mercer/low_rank.hpp>

namespace mercer::detail::automatic {
namespace {

constexpr Index fold_count = 5;
/// Folds are taken until they hold out this many rows.
constexpr Index enough_held_out = 600;
constexpr Index most_held_out = 5000;

constexpr Index most_exact_rows = 12'000;
constexpr Index least_learning_rows = 100;
constexpr Index least_rank = 50;
constexpr double usual_steps = 24;
/// Of a limit on time: what learning may take, and what a fit is planned to take of its own share.
constexpr double learning_share = 0.45;
constexpr double planned_share = 0.6;
/// What a thread is taken to do in a second, until it has been measured.
constexpr double usual_speed = 2.5e10;

} // namespace

Division::Division(const Samples& x, const Targets& targets, const std::vector<Indices>& classes,
                   std::uint64_t seed)
    : originals_(sequence(x.size())) {
    Generator random(seed);
    all = stratified_order(classes.empty() ? std::vector(1, originals_) : classes, random);
    if (const Copies copies(x, targets, originals_);
        copies.count() > 0 && !copies.are_by_chance()) {
        originals_ = copies.groups();
    }
    class_of_.resize(classes.empty() ? 0 : x.size());
    for (Index k = 0; k < std::ssize(classes); ++k) {
        std::ranges::for_each(classes[k], [&](Index row) { class_of_[row] = k; });
    }
    std::vector<bool> is_seen(std::max<std::size_t>(classes.size(), 1));
    std::vector<bool> is_leading(x.size());
    for (const Index row : all) {
        if (const Index own = classes.empty() ? 0 : class_of_[row]; !is_seen[own]) {
            is_seen[own] = is_leading[row] = true;
        }
    }
    std::stable_partition(all.begin(), all.end(), [&](Index row) { return is_leading[row]; });
    leading_rows = std::ssize(is_seen);
    for (const Index row : IndexSpan(all).first(leading_rows)) {
        is_leading[originals_[row]] = true;
    }
    Indices candidates = all;
    std::erase_if(candidates, [&](Index row) { return originals_[row] != row || is_leading[row]; });
    const Index count = std::ssize(candidates);
    for (Index k = 0, held = 0; count >= fold_count && k < fold_count && held < enough_held_out;
         ++k) {
        const Index end = std::min(count * (k + 1) / fold_count, held + most_held_out);
        Fold fold{all, {candidates.begin() + held, candidates.begin() + end}};
        std::ranges::sort(fold.validation);
        std::erase_if(fold.training, [&](Index row) {
            return std::ranges::binary_search(fold.validation, originals_[row]);
        });
        folds.push_back(std::move(fold));
        held = end;
    }
}

Indices Division::to_learn_from(const Indices& rows, Index count) const {
    std::vector<std::pair<Index, Index>> ranked; // each row after its place in its class
    std::map<Index, Index> taken;
    for (const Index row : rows) {
        Index& place = taken[class_of_.empty() ? 0 : class_of_[row]];
        if (originals_[row] == row && place < count) {
            ranked.emplace_back(place++, row);
        }
    }
    std::ranges::sort(ranked);
    Indices chosen(std::min(std::ssize(ranked), count));
    std::ranges::generate(chosen, [next = ranked.begin()]() mutable { return next++->second; });
    return chosen;
}

Effort::Effort(const FeatureLayout& layout, Index rows, Index functions, double factors,
               const Control& control, const Run& run)
    : entry_operations_(100 + 4 * layout.stored_width +
                        8 * static_cast<double>(layout.ranked.size()) +
                        200 * static_cast<double>(layout.texts.size())),
      row_bytes_(40 * layout.stored_width + 700 + 300 * static_cast<double>(functions)),
      rows_(rows), functions_(functions), factors_(factors), time_limit_(control.time_limit),
      memory_(run.memory()),
      speed_(usual_speed * static_cast<double>(std::min<Index>(run.threads(), 4))) {}

double Effort::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double Effort::learning_operations(Index rows) const {
    return factors_ * std::pow(rows, 3) + 4 * entry_operations_ * std::pow(rows, 2);
}

double Effort::fit_operations(const FitSize& size) const {
    const auto n = static_cast<double>(size.rows);
    const double passes = functions_ > 0 ? 70 : 30;
    const double entry = entry_operations_ + 2 * static_cast<double>(functions_);
    if (!size.rank) {
        return passes * entry * n * n / 2;
    }
    const auto rank = static_cast<double>(*size.rank);
    return passes * entry * n * rank + 30 * std::pow(rank, 3);
}

Index Effort::learning_rows(Index times, Index workers) {
    // A large table can repay more learning, since its fit takes long anyway.
    const double most_operations = 6e9 * std::clamp(static_cast<double>(rows_) / 10'000, 1.0, 4.0);
    Index rows = std::min<Index>(rows_, 2500);
    const auto shrink_until = [&](const auto& suits) {
        while (rows > least_learning_rows && !suits()) {
            rows = rows * 19 / 20;
        }
    };
    shrink_until([&] {
        return factors_ * std::pow(rows, 3) <= most_operations &&
               learning_operations(rows) <= 2 * most_operations;
    });
    const Index unlimited = rows;
    shrink_until([&] { return 40 * rows * rows * workers <= memory_; });
    shrink_until([&] {
        return !time_limit_ ||
               static_cast<double>(times) * usual_steps * learning_operations(rows) <=
                   learning_share * planned_share * *time_limit_ * speed_;
    });
    is_cut_short_ |= rows < unlimited;
    return rows;
}

bool Effort::is_learning_late() const {
    return time_limit_ && seconds() > learning_share * *time_limit_;
}

void Effort::record_learning_step(Index rows) {
    const std::lock_guard lock(guard_);
    learned_operations_ += learning_operations(rows);
    speed_ = learned_operations_ / seconds();
    is_cut_short_ |= is_learning_late();
}

bool Effort::can_try_neighbours() const {
    const auto rows = static_cast<double>(rows_);
    return 1500 * rows < static_cast<double>(memory_) &&
           (!time_limit_ || 4e6 * std::min(rows, 2e5) < (*time_limit_ - seconds()) * speed_);
}

FitSize Effort::fit_size(Index rows, Index fits_left, Index memory) {
    const std::lock_guard lock(guard_);
    FitSize size{rows};
    if (rows > most_exact_rows) {
        size.rank = rows <= 100'000 ? 2400 : rows <= 300'000 ? 2000 : 1500;
    }
    const auto bytes = static_cast<double>(memory);
    const double operations = time_limit_ ? planned_share * (*time_limit_ - seconds()) * speed_ /
                                                static_cast<double>(fits_left)
                                          : arma::datum::inf;
    const auto has_too_many_rows = [&] {
        return row_bytes_ * static_cast<double>(size.rows) > bytes;
    };
    const auto is_too_large = [&] {
        return has_too_many_rows() || (size.rank && 64 * std::pow(*size.rank, 2) > bytes) ||
               fit_operations(size) > operations;
    };
    // Rows are given up only once there are a hundred of them for each landmark.
    while (size.rows > 10 * least_rank && is_too_large()) {
        is_cut_short_ = true;
        const Index rank = size.rank.value_or(size.rows / 3);
        if (has_too_many_rows() || rank <= least_rank || size.rows > 100 * rank) {
            size.rows = size.rows * 9 / 10;
        } else {
            size.rank = rank * 9 / 10;
        }
    }
    if (size.rank && (size.rows <= 10 * least_rank || 2 * *size.rank > size.rows)) {
        size.rank.reset();
    }
    return size;
}

Gram gram_for(const Kernel& kernel, const Samples& x, const Indices& rows, const FitSize& size,
              const Control& control) {
    const Gram exact(kernel, x.subset(IndexSpan(rows).first(size.rows)), control);
    return size.rank ? nystroem(exact, {.rank = size.rank}, control) : exact;
}

} // namespace mercer::detail::automatic
