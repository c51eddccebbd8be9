#pragma once

#include <mercer/detail/learners.hpp>
#include <mercer/detail/pipeline/data_view.hpp>
#include <mercer/low_rank.hpp>
#include <mercer/spectrum.hpp>

namespace mercer::detail {

/// What stands in for the kernel's own Gram, if anything does.
struct GramChange {
    enum class Basis { pivoted, uniform, fourier };

    std::optional<Index> rank = {};
    std::optional<double> error = {};
    Basis basis = Basis::pivoted;
    std::optional<Repair> repair = {};

    bool is_low_rank() const { return rank || error; }
    bool is_none() const { return !is_low_rank() && !repair; }
    NystroemOptions landmarks() const;
    Gram operator()(const Gram& gram, const Control& control) const;
};

/// The algorithm for some targets if the user names none. It is the automatic model if they have
/// left everything else open too.
const Algorithm& default_algorithm(TargetKind kind, Index targets, bool is_all_open);

/// The one way from samples to a model: encoding, the kernel's columns and scaling, learning, an
/// approximation, and the fit or the search. The command, Python and `train` fill it in.
struct Pipeline {
    /// Null if there is a `learner` instead, or if only a Gram is wanted.
    const Algorithm* algorithm = nullptr;
    std::optional<Learner> learner = {};
    /// The options and the targets. The pipeline gives it the rest.
    Problem problem = {};
    std::vector<DataView> views = {};
    std::vector<Kernel> kernels = {}; ///< One for each view, as the user gave it.
    Scaling scaling = Scaling::if_unlike;
    std::vector<double> weights = {};
    std::optional<KernelLearningOptions> learning = {}; ///< Given to learn the kernel first.
    GramChange change = {};
    /// Whether options that are not given follow the data, where their own defaults would not suit.
    bool suits_options = false;
    std::vector<double> lambdas = {}; ///< If there are any, leave-one-out error chooses among them.
    std::shared_ptr<const Peers> peers =
        Peers::alone(); ///< Those that hold the rest of the samples.
    /// Is told what the user should know before the work ends.
    std::function<void(const std::string&)> warn = [](const std::string&) {};

    /// Gives `problem` the targets that the algorithm learns from.
    void set_targets(const TargetColumns& targets, TargetKind kind);
    /// Throws DataError if there are several.
    Targets targets() const;

    struct Fitted {
        Model model; ///< It knows the table's columns, and how its kernel was learned.
        std::optional<LearnedKernel> learned = {};
        std::vector<double> lambda_errors = {}; ///< For each of `lambdas`, the mean square.
    };
    Fitted fit(const Control& control);
    /// The Gram that a fit would be given.
    Gram gram(const Control& control);

    /// `options` has the folds and the grid, and its rivals as the user gave them. `searchers`
    /// share out the fits, and each has all the samples.
    TuneResult tune(TuneOptions options, const Control& control, const Spelling& spell = {},
                    const Peers& searchers = *Peers::alone());
};

} // namespace mercer::detail
