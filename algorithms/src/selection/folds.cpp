#include "selection/copies.hpp"
#include "selection/scoring.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/run/random.hpp>
#include <mercer/detail/run/run.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace mercer {
namespace detail {

Index size_of(const Targets& targets) {
    return std::visit([](const auto& own) { return static_cast<Index>(own.size()); }, targets);
}

Targets subset_of(const Targets& targets, IndexSpan rows) {
    if (const auto* labels = std::get_if<Labels>(&targets)) {
        return labels->subset(rows);
    }
    return gather(std::get<std::vector<double>>(targets), rows);
}

namespace {

/// The rows of each group, in the order that the groups first appear.
std::vector<Indices> members_of(const Indices& groups, Index size) {
    std::map<Index, std::size_t> places;
    std::vector<Indices> members;
    for (Index i = 0; i < size; ++i) {
        const std::size_t place =
            groups.empty() ? i : places.try_emplace(groups[i], places.size()).first->second;
        members.resize(std::max(members.size(), place + 1));
        members[place].push_back(i);
    }
    return members;
}

/// Each sample's fold. They are dealt in turn, class after class.
Indices deal_samples(const Targets& targets, Index folds, Generator& random) {
    const Index n = size_of(targets);
    Indices order = random.shuffled(sequence(n));
    if (const auto* labels = std::get_if<Labels>(&targets)) {
        std::ranges::stable_sort(order, {}, [&](Index i) { return labels->values()[i]; });
    }
    Indices homes(n);
    for (Index k = 0; k < n; ++k) {
        homes[order[k]] = k % folds;
    }
    return homes;
}

/// The same for groups. From the largest down, each goes where its classes are scarcest so far.
Indices deal_groups(const Targets& targets, const std::vector<Indices>& members, Index folds,
                    Generator& random) {
    const auto* const labels = std::get_if<Labels>(&targets);
    const auto class_of = [&](Index i) { return labels != nullptr ? labels->values()[i] : 0; };
    Indices homes(size_of(targets));
    std::map<Label, double> totals;
    for (Index i = 0; i < std::ssize(homes); ++i) {
        ++totals[class_of(i)];
    }
    Indices order = random.shuffled(sequence(std::ssize(members)));
    std::ranges::stable_sort(order, std::greater(), [&](Index g) { return members[g].size(); });
    std::vector<std::map<Label, double>> shares(folds);
    Indices sizes(folds);
    const Indices all = sequence(folds);
    for (const Index group : order) {
        const Index home = std::ranges::min(all, {}, [&](Index fold) {
            double crowding = 0;
            for (const Index i : members[group]) {
                crowding += shares[fold][class_of(i)];
            }
            return std::pair(crowding, sizes[fold]);
        });
        for (const Index i : members[group]) {
            homes[i] = home;
            shares[home][class_of(i)] += 1 / totals[class_of(i)];
            ++sizes[home];
        }
    }
    return homes;
}

std::vector<Fold> folds_in_time(const std::vector<Indices>& members, Index count) {
    const Index units = std::ssize(members);
    const Index stretch = units / (count + 1);
    std::vector<Fold> folds(count);
    for (Index k = 0; k < count; ++k) {
        const Index start = units - (count - k) * stretch;
        for (Index unit = 0; unit < start + stretch; ++unit) {
            Indices& side = unit < start ? folds[k].training : folds[k].validation;
            side.insert(side.end(), members[unit].begin(), members[unit].end());
        }
    }
    return folds;
}

/// Whether some group has rows on both sides of another's.
bool are_interleaved(const std::vector<Indices>& members) {
    return std::ranges::any_of(members, [](const Indices& rows) {
        return rows.back() - rows.front() + 1 != std::ssize(rows);
    });
}

/// For groups that run side by side in time, as shops do. A fold validates a stretch of rows, and
/// trains on earlier rows of other groups. Groups that began earlier take turns to be validated.
std::vector<Fold> folds_in_time_across(const Indices& groups, Index count) {
    const Index stretch = std::ssize(groups) / (count + 1);
    std::vector<Fold> folds(count);
    for (Index k = 0; k < count; ++k) {
        const Index start = std::ssize(groups) - (count - k) * stretch;
        const std::set<Index> earlier(groups.begin(), groups.begin() + start);
        std::set<Index> validated(groups.begin() + start, groups.begin() + start + stretch);
        Indices continuing;
        std::ranges::set_intersection(earlier, validated, std::back_inserter(continuing));
        const Index turns = std::min(count, std::ssize(continuing));
        for (Index place = 0; place < std::ssize(continuing); ++place) {
            if (place % turns != k % turns || earlier.size() == 1) {
                validated.erase(continuing[place]);
            }
        }
        for (Index row = 0; row < start + stretch; ++row) {
            if (const bool is_later = row >= start; is_later == validated.contains(groups[row])) {
                (is_later ? folds[k].validation : folds[k].training).push_back(row);
            }
        }
        if (folds[k].validation.empty()) {
            fail("the first {} rows are of one group, so fold {} has no other group to train on: "
                 "use fewer folds",
                 start + stretch, k + 1);
        }
    }
    return folds;
}

/// Sorts their rows.
std::vector<Fold> checked_folds(std::vector<Fold> folds, Index size) {
    for (std::size_t k = 0; k < folds.size(); ++k) {
        for (Indices* rows : {&folds[k].training, &folds[k].validation}) {
            require_positions(*rows, size);
            if (rows->empty()) {
                fail("fold {} (numbered from 0) needs rows both to train on and to validate", k);
            }
            std::ranges::sort(*rows);
        }
        Indices both;
        std::ranges::set_intersection(folds[k].training, folds[k].validation,
                                      std::back_inserter(both));
        if (!both.empty()) {
            fail("fold {} both trains on and validates row {} (each numbered from 0)", k, both[0]);
        }
    }
    return folds;
}

} // namespace
} // namespace detail

std::vector<Fold> make_folds(const Targets& targets, const FoldOptions& options,
                             const Control& control) {
    using namespace detail;
    const Index n = size_of(targets);
    if (options.folds < 2 || options.repeats < 1 || options.repeats > 1000) {
        fail<OptionError>(
            "folds is {} and repeats {}, but they must be at least 2, and from 1 to 1000",
            options.folds, options.repeats);
    }
    if (options.repeats > 1 && (options.time_order || !options.given_folds.empty())) {
        fail<OptionError>(
            "repeats is {}, but folds that are given or in time order are not shuffled",
            options.repeats);
    }
    if (!options.given_folds.empty()) {
        if (options.time_order || !options.groups.empty()) {
            fail<OptionError>("the folds are given, so they take neither groups nor a time order");
        }
        return checked_folds(options.given_folds, n);
    }
    const bool has_groups = !options.groups.empty();
    if (has_groups) {
        require_one_per_sample("group numbers", std::ssize(options.groups), n);
    }
    const std::vector<Indices> members =
        members_of(options.groups, has_groups || options.time_order ? n : 0);
    const bool is_across = options.time_order && are_interleaved(members);
    if (const Index units = has_groups && !is_across ? std::ssize(members) : n;
        options.folds > units - (options.time_order ? 1 : 0)) {
        fail("there are {} folds, but only {} {}{}", options.folds, units,
             has_groups && !is_across ? "groups" : "samples",
             options.time_order ? ", of which the first cannot be validated" : "");
    }
    if (options.time_order) {
        return checked_folds(is_across ? folds_in_time_across(options.groups, options.folds)
                                       : folds_in_time(members, options.folds),
                             n);
    }
    Generator random(control.seed);
    std::vector<Fold> folds;
    for (Index repeat = 0; repeat < options.repeats; ++repeat) {
        const Indices homes = has_groups ? deal_groups(targets, members, options.folds, random)
                                         : deal_samples(targets, options.folds, random);
        for (Index home = 0; home < options.folds; ++home) {
            Fold& fold = folds.emplace_back();
            for (Index i = 0; i < n; ++i) {
                (homes[i] == home ? fold.validation : fold.training).push_back(i);
            }
        }
    }
    return folds;
}

std::vector<double> cross_validate(const std::function<Model(std::span<const Index>)>& fit,
                                   const Samples& x, const Targets& targets, Metric metric,
                                   const FoldOptions& options, const Control& control) {
    detail::require_one_per_sample("targets", detail::size_of(targets), x.size());
    const detail::Run run(control);
    const detail::Copies copies(x, targets, detail::sequence(x.size()));
    const bool are_grouped = copies.count() > 0 && !copies.are_by_chance();
    const std::vector<Fold> folds = detail::make_folds_apart(
        targets, options, are_grouped ? copies.groups() : detail::Indices(), control);
    const detail::Scorer scorer(targets, metric);
    detail::FoldScores scores(scorer, folds, options.repeats, 1, run);
    for (Index k = 0; k < std::ssize(folds); ++k) {
        run.check();
        const auto fraction = [&] {
            return static_cast<double>(k) / static_cast<double>(folds.size());
        };
        scores.record(k, 0, fit(folds[k].training), x, run.nested(1, "validating", fraction));
    }
    return detail::to_vector(scores.finish());
}

} // namespace mercer
