#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/pipeline/pipeline.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/io/training.hpp>
#include <mercer/kernels/vectors.hpp>

namespace mercer {
namespace detail {
namespace {

std::optional<TargetKind> wanted_kind(const TrainOptions& options) {
    if (options.columns.task) {
        return options.columns.task == Task::classes ? TargetKind::classes : TargetKind::quantities;
    }
    return options.learner ? only_kind_of(*options.learner) : std::nullopt;
}

/// `rivals` are a search's, and it is one if they are given. `warnings` gets those of the table.
Pipeline pipeline_for(const Table& table, const TrainOptions& options,
                      const std::optional<std::vector<Kernel>>& rivals, const Control& control,
                      std::vector<std::string>& warnings) {
    const Run run(control);
    RoleRequest request{.given = options.columns,
                        .needs_target = true,
                        .kernels = rivals.value_or(std::vector<Kernel>())};
    request.kernels.push_back(options.kernel.value_or(rbf()));
    const std::optional<TargetKind> wanted = wanted_kind(options);
    const TrainingTable found(table, request, wanted, run.unstoppable());
    if (found.targets.is_empty()) {
        fail("{}: has no column left as the target", impl(table).file);
    }
    warnings = found.warnings;
    const TargetKind kind = wanted ? *wanted : found.targets.usual_kind(true);
    Pipeline pipeline{.learner = options.learner,
                      .views = {found.view(run.unstoppable())},
                      .scaling = options.standardize ? Scaling::tables_only : Scaling::none,
                      .learning = options.learn,
                      .change = {.rank = options.rank},
                      .suits_options = !options.learner,
                      .warn = [&](const std::string& warning) { warnings.push_back(warning); }};
    if (!options.learner) {
        const bool is_all_open = !rivals && !options.kernel && !options.learn && !options.rank;
        pipeline.algorithm =
            &default_algorithm(kind, columns_of(found.targets.numbers), is_all_open);
    }
    const bool learns =
        options.learn || (options.learner ? learns_kernel(*options.learner)
                                          : pipeline.algorithm->kernel_learning.has_value());
    pipeline.kernels = {
        options.kernel.value_or(learns ? pipeline.views[0].kernel_to_learn() : rbf())};
    pipeline.set_targets(found.targets, kind);
    return pipeline;
}

} // namespace
} // namespace detail

Model train(const Table& table, const TrainOptions& options, const Control& control) {
    using namespace detail;
    const Countdown clock(control);
    std::vector<std::string> warnings;
    ModelData model =
        impl(pipeline_for(table, options, {}, control, warnings).fit(clock.control()).model);
    model.summary.warnings.insert(model.summary.warnings.begin(), warnings.begin(), warnings.end());
    return make_model(std::move(model));
}

TuneResult tune(const Table& table, const TrainOptions& options, const TuneOptions& search,
                const Control& control) {
    using namespace detail;
    const Countdown clock(control);
    if (search.time_order) {
        require_time_order(impl(table));
    }
    std::vector<std::string> warnings;
    Pipeline pipeline = pipeline_for(table, options, search.rivals, control, warnings);
    pipeline.weights = search.weights;
    pipeline.learning = search.learn ? search.learn : options.learn;
    TuneResult result = pipeline.tune(search, clock.control());
    result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
    return result;
}

} // namespace mercer
