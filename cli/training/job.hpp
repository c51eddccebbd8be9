#pragma once

#include "input/inputs.hpp"
#include "output/report.hpp"
#include "program.hpp"
#include "training/algorithms.hpp"

#include <mercer/detail/pipeline/pipeline.hpp>

namespace mercer::cli {

/// What `train` and `tune` share: from the flags to a pipeline, and from a model to its file.
class Job {
public:
    enum class Purpose { fit, fit_on_shards, search };

    /// Checks the flags, and then reads the data. Past the first, the `kernels` are a search's
    /// rivals.
    Job(const Flags& flags, const std::vector<Kernel>& kernels, Purpose purpose);
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    static std::vector<Flag> all_flags();

    /// Saves the model, and reports.
    Status finish(const Model& model, const std::optional<LearnedKernel>& learned, double seconds);

    detail::Pipeline pipeline;
    std::vector<Input> views;
    Report findings; ///< For the report, beyond what the model tells.

private:
    /// `named` is the algorithm, unless the targets are to decide that.
    void read_views(const std::vector<Kernel>& kernels, const detail::Algorithm* named,
                    std::optional<TargetKind> kind, Purpose purpose);
    const detail::Algorithm& algorithm_for_data(std::optional<TargetKind> kind, Purpose purpose);
    void pose_problem();

    const Flags& flags_;
    std::vector<std::string> warnings_;
};

} // namespace mercer::cli
