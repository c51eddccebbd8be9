#pragma once

#include <mercer/algorithms/tuning.hpp>
#include <mercer/io/table.hpp>

/// From a raw table to a model, by the same steps as the command and Python take. The model keeps
/// its columns, so `encode` turns new rows into its samples.
namespace mercer {

/// With none of `learner`, `kernel`, `learn` and `rank`, it is the automatic model.
struct TrainOptions {
    detail::ByName by_name = {};
    ColumnRoles columns = {}; ///< The target, and any role that should not be left to the table.
    std::optional<Learner> learner = {}; ///< Otherwise `Svc` or `Svr`, as the target is.
    /// Otherwise `rbf()`, or one with length scales if it is learned. Its `on` may name columns.
    std::optional<Kernel> kernel = {};
    bool standardize = true; ///< Whether numbers are standardised, if that suits the kernel.
    std::optional<KernelLearningOptions> learn = {}; ///< Given to learn the kernel before the fit.
    std::optional<Index> rank = {};                  ///< Given to fit on that many landmarks.
};

/// What a user should know of the table, such as spellings that were merged, is among the warnings
/// of the model's summary. Throws DataError for a cell that does not suit its column.
Model train(const Table& table, const TrainOptions& options = {}, const Control& control = {});

/// `tune` on a table, which is encoded anew in each fold. `options` has the learner and the kernel.
/// The search's weights, groups and folds are for the rows that have a target.
TuneResult tune(const Table& table, const TrainOptions& options, const TuneOptions& search = {},
                const Control& control = {});

} // namespace mercer
