#pragma once

#include "selection/copies.hpp"
#include "selection/learner_node.hpp"
#include "selection/scoring.hpp"
#include "supervision.hpp"

#include <mercer/detail/algorithm.hpp>
#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/learners.hpp>
#include <mercer/detail/require.hpp>

#include <atomic>
#include <mutex>
#include <set>

namespace mercer::detail {

/// Throws the OptionError for an axis that varies nothing, with the names that would.
[[noreturn]] void refuse_axis(const std::string& axis, const Kernel& kernel,
                              std::vector<std::string> learners_axes);

/// The axes that a learner has asked for.
struct AxesRead {
    std::mutex guard;
    std::set<std::string> names;
};

/// What every search of one call shares.
struct Study {
    const Peers& peers;
    Learner learner;
    Encoded given;
    const Targets& targets;
    const TuneOptions& options;
    Metric metric;
    const Control& control;
    Run run;
    Scorer scorer = {targets, metric};
    std::atomic<Index> unconverged = 0;
    std::mutex failing = {};
    std::string failure = {}; ///< The first.
    /// It is shared, since a learner may keep a point of the grid after the search.
    std::shared_ptr<AxesRead> axes_read = std::make_shared<AxesRead>();

    Indices copies = {}; ///< A number for each row, which its copies share; empty if they may part.

    /// For a step that runs alone, with the time that is left.
    Control nested() const {
        return run.nested(1, "tuning", [] { return 0.0; });
    }

    /// Kernel 0 is the first, and the others are its rivals.
    Encoded encode(IndexSpan rows, Index kernel) const {
        Encoded own = options.encode ? options.encode(rows) : given;
        if (kernel > 0) {
            own.kernel = (own.rivals.empty() ? options.rivals : own.rivals).at(kernel - 1);
        }
        return own;
    }

    /// Whether an axis is for the learner, and not for a kernel.
    bool is_learners(const std::string& axis) const {
        const auto names = impl(learner).axis_names();
        return names ? std::ranges::count(*names, axis) > 0 : !is_of_any_kernel(axis);
    }
    bool is_of_any_kernel(const std::string& axis) const {
        const auto has_it = [&](const Kernel& own) { return has_parameter(own, axis); };
        return has_it(given.kernel) || std::ranges::any_of(options.rivals, has_it);
    }

    /// The grid without the axes that only other kernels have.
    std::vector<Axis> grid_for(const Kernel& kernel) const {
        std::vector<Axis> grid;
        for (const Axis& axis : options.grid) {
            if (is_learners(axis.name) || has_parameter(kernel, axis.name)) {
                grid.push_back(axis);
            } else if (!is_of_any_kernel(axis.name)) {
                refuse_axis(axis.name, kernel, *impl(learner).axis_names());
            }
        }
        return grid;
    }
    /// Whether every fold gets its share of each class.
    bool is_stratified() const {
        return options.groups.empty() && copies.empty() && !options.time_order &&
               options.given_folds.empty();
    }

    /// Whether each fit has a kernel of its own.
    bool learns() const { return options.learn || impl(learner).tunes_kernel(); }
    std::vector<double> weights(IndexSpan rows) const {
        return options.weights.empty() ? options.weights : gather(options.weights, rows);
    }
    /// Of some rows, numbered as among all.
    std::vector<Fold> folds_of(const Indices& rows, FoldOptions wanted,
                               Reservation& reserved) const {
        const double count = options.given_folds.empty()
                                 ? static_cast<double>(std::min(wanted.folds, std::ssize(rows))) *
                                       static_cast<double>(std::min<Index>(wanted.repeats, 1000))
                                 : static_cast<double>(options.given_folds.size());
        reserved = run.reserve(8 * static_cast<double>(rows.size()) * std::max(count + 8, 0.0),
                               "listing the folds");
        wanted.groups = options.groups.empty() ? Indices() : gather(options.groups, rows);
        wanted.time_order = options.time_order;
        for (const Fold& fold : options.given_folds) {
            Fold own{places_among(rows, fold.training), places_among(rows, fold.validation)};
            // A fold whose rows all weigh 0 has nothing to score.
            if (!own.validation.empty() || fold.validation.empty()) {
                wanted.given_folds.push_back(std::move(own));
            }
        }
        if (wanted.given_folds.empty() != options.given_folds.empty()) {
            fail("every row that the folds validate has a weight of 0");
        }
        std::vector<Fold> folds =
            make_folds_apart(subset_of(targets, rows), wanted,
                             copies.empty() ? copies : gather(copies, rows), control);
        for (Fold& fold : folds) {
            fold = {gather(rows, fold.training), gather(rows, fold.validation)};
        }
        return folds;
    }

    /// Those of `some` that are among the rising `rows`, as positions there.
    Indices places_among(const Indices& rows, const Indices& some) const {
        require_positions(some, size_of(targets));
        Indices places;
        for (const Index row : some) {
            if (const auto at = std::ranges::lower_bound(rows, row);
                at != rows.end() && *at == row) {
                places.push_back(at - rows.begin());
            }
        }
        return places;
    }
};

/// Searches with each kernel, and fits the best. It also gives the samples as that fit saw them.
std::pair<TuneResult, Samples> search_kernels(Study& study, const Indices& rows,
                                              const Indices& final_rows);

} // namespace mercer::detail
