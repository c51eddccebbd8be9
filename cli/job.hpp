#pragma once

#include "algorithms.hpp"
#include "inputs.hpp"
#include "program.hpp"
#include "report.hpp"
#include "watch.hpp"

#include <mercer/algorithms/tuning.hpp>

namespace mercer::cli {

/// What `train` and `tune` share: from the flags to the data, and from a model to its file.
struct Job {
    /// Checks the flags, and then reads the data. With `is_divided`, only this process's shards.
    Job(const Flags& given, const Kernel& kernel, bool is_divided);
    static std::vector<Flag> all_flags();

    /// With the repair or approximation that the flags ask for.
    Gram transform(const Gram& gram, const Control& own) const;
    /// Takes the time that it spends off `control`.
    Gram gram(Index view = 0);
    /// `kernel` with its scaling for a view, of which it tells the user if the data prompted it.
    Kernel scaled(const Kernel& kernel, Index view = 0);
    Targets targets() const;
    Learner learner(const Targets& known) const;
    Model fit();
    /// Saves the model with its columns, and reports.
    Status finish(const Model& model, double seconds);

    const Flags& flags;
    const detail::Algorithm* algorithm;
    std::shared_ptr<const detail::Peers> peers;
    std::vector<Kernel> kernels; ///< One for each view, as given.
    std::vector<Input> views;
    std::vector<double> weights;
    /// The rows that play a part, if some have no weight.
    std::optional<detail::Indices> playing;
    const Watch* watch = nullptr;
    Control control;
    std::optional<LearnedKernel> learned; ///< What `--learn` found.
    Report findings;                      ///< For the report, beyond what the model tells.
    std::vector<std::string> warnings;

private:
    /// Reads the data, from which it may choose the algorithm.
    void read_views(bool is_divided);
    /// Learns the kernel from `start`, in at most two thirds of the time that is left.
    Kernel learn(const Gram& start);
    /// With the options, and with the class weights if there are `labels`.
    detail::Problem options_for(const Labels* labels) const;
    /// Checks the classes and weights, and takes a table's medians and categories from the rows in
    /// play alone.
    void check_rows();
};

} // namespace mercer::cli
