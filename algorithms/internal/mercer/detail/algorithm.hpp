#pragma once

#include <mercer/algorithms/auto.hpp>
#include <mercer/algorithms/tuning.hpp>
#include <mercer/detail/model_fields.hpp>
#include <mercer/detail/option.hpp>

#include <armadillo>

namespace mercer::detail {

struct Algorithm;
struct ModelData;
namespace onnx {
struct Outputs;
struct Request;
} // namespace onnx

enum class TargetKind { none, classes, quantities };

/// What a model's prediction is.
enum class Output {
    classes,
    inliers,
    clusters,
    quantities,
    principal_components,
    canonical_variates,
    sources
};

/// All that a front end gives one fit. An algorithm takes the parts that it learns from.
struct Problem {
    OptionValues options = {};
    std::map<Label, double> class_weights = {};
    bool balanced = false;
    std::optional<Labels> labels = {};
    arma::mat targets = {};
    std::span<const double> weights = {};
    std::function<Gram(Index view)> gram = {};
    std::optional<Model> warm_start = {}; ///< Ignored by an algorithm that cannot use one.
    /// For an algorithm that takes no Gram: its samples, and the kernel if the user chose one.
    std::optional<Samples> samples = {};
    std::optional<Kernel> kernel = {};
    Indices groups = {}; ///< For one that chooses its kernel: as in AutoRegressor.
    /// For one that learns its kernel.
    std::vector<std::string> fixed = {};
    std::map<std::string, std::pair<double, double>> bounds = {};
};

/// What the defaults of an algorithm's options may follow.
struct TrainingFacts {
    std::span<const double> targets;  ///< The quantities or labels, if any.
    std::optional<double> noise = {}; ///< `LearnedKernel::noise`, if the kernel was learned.
};

/// What is particular to a model, by name, for a report.
using Facts = std::vector<std::pair<std::string, std::variant<Index, double, std::string, Indices,
                                                              std::vector<double>, arma::mat>>>;

/// The calls that reach an algorithm's public struct of options, such as Svc. `interface_of` makes
/// them.
struct Interface {
    std::any defaults;
    /// The struct, with the options of a front end's problem.
    std::any (*options_for)(const Algorithm& algorithm, const Problem& problem);
    /// Takes the data from the problem.
    Model (*fit)(const std::any& options, const Problem& problem, const Control& control);
    /// Null unless the struct has them.
    std::map<Label, double>& (*class_weights)(std::any& options);
};

/// What an algorithm offers if it learns its kernel, which it takes only as a start.
struct KernelLearning {
    /// Keeps a parameter, or the noise, from being learned.
    void (*hold_fixed)(std::any& options, const std::string& name);
    /// Each feature's, if the model's kernel has lengths.
    std::vector<double> (*relevance)(const Model& model);
};

/// A front end's own word for an option or a grid's axis, for messages.
using Spelling = std::function<std::string(const std::string& name)>;

Learner make_learner(const Algorithm& algorithm, std::any options);

/// All that the command, the Python module, a search and a model file know of an algorithm.
struct Algorithm {
    std::string_view name;
    TargetKind targets = TargetKind::none;
    Output output;
    Interface interface;
    std::vector<Option> options;
    /// The option that a search varies when it is given no grid; null if the fit learns it.
    Axis (*default_axis)(const Targets& targets) = nullptr;

    /// Changes the defaults that would spoil a search on these targets, unless they are `fixed`.
    void (*suit_search)(std::any& options, const Targets& targets,
                        const std::vector<std::string>& fixed) = nullptr;
    /// Given if fits that differ only in that axis can share work: a model for each of `options`,
    /// which serves only to be scored.
    std::vector<Model> (*fit_trials)(std::span<const std::any> options, const Problem& problem,
                                     const Control& control) = nullptr;
    /// Given if it can choose among some values of λ by leave-one-out error.
    RidgePath (*fit_path)(const Problem& problem, std::vector<double> lambdas,
                          const Control& control) = nullptr;
    std::optional<KernelLearning> kernel_learning = {};
    /// Given if another row of the same name takes classes. It gives the row that these options
    /// ask for, or null if they leave that to the targets.
    const Algorithm* (*variant)(const OptionValues& given,
                                std::optional<TargetKind> kind) = nullptr;

    /// For a front end that has no library's defaults to follow: adds to `given` the options that
    /// suit the data, where the struct's own would not.
    void (*add_suitable_options)(OptionValues& given, const TrainingFacts& facts) = nullptr;

    bool takes_gram =
        true; ///< Otherwise it makes its own, so nothing scales, repairs or approximates it.
    bool chooses_kernel = false; ///< It takes the samples alone, and no option.
    bool takes_weights = false;
    bool takes_second_view = false;
    bool takes_shards = false; ///< At low rank, the samples may be divided among processes.
    bool takes_several_targets = false;
    bool has_support_vectors = false;
    bool is_one_against_one = false; ///< It has a function for each pair of classes.
    /// About how many times an exact fit computes the Gram matrix, in the time of doing so in
    /// double.
    double passes = 20;

    StateFormat state;
    /// Throws DataError unless the parts of a model fit together. Every model passes this, so the
    /// other calls can trust one that came from a file.
    void (*check)(const ModelData& model);
    /// Given if a checked model needs parts that its file does not hold.
    void (*complete)(ModelData& model) = nullptr;
    Facts (*describe)(const Model& model);
    /// Given if a fit scores itself.
    std::optional<HeldOutScores> (*held_out)(const Model& model) = nullptr;
    /// Given if a model keeps some of the options that it was fitted with.
    OptionValues (*fitted_options)(const Model& model) = nullptr;
    /// Given if a model has variances.
    Uncertainty (*uncertainty)(const Model& model, const Samples& x,
                               const Control& control) = nullptr;
    /// Whether those are part of every prediction, and not only given on request.
    bool predicts_deviations = false;
    /// Given if the functions are of a transformed target: turns their values into predictions.
    void (*respond)(const ModelData& model, arma::mat& values) = nullptr;
    /// Given if predictions may depend on more than the functions' values.
    using Prediction = arma::mat (*)(const ModelData& model, const Samples& x,
                                     const Control& control);
    Prediction means = nullptr;
    Prediction mean_gradients = nullptr;
    /// Given with `means`: whether they are just the functions' values, for this model.
    bool (*has_plain_means)(const ModelData& model) = nullptr;
    /// Likewise. Of more than two classes, the likeliest is then predicted.
    Prediction class_probabilities = nullptr;
    /// For a model that gives labels: a sample's position in `classes`, from its function values,
    /// which are `stride` apart. Without it, the values are the prediction.
    void (*decide)(const ModelData& model, const double* values, Index stride,
                   std::span<Index> positions) = nullptr;
    /// One sample's probability of each class, from its function values.
    void (*probabilities)(const ModelData& model, std::span<const double> values,
                          std::span<double> out) = nullptr;
    /// Given if only some of the algorithm's models have probabilities.
    bool (*has_probabilities)(const ModelData& model) = nullptr;
    /// The same predictions, for an exported model. Needed unless they are just the functions'
    /// values, or the class whose function is highest.
    onnx::Outputs (*to_onnx)(const ModelData& model, const onnx::Request& request) = nullptr;

    /// Null if there is none of that name.
    const Option* find_option(std::string_view option) const;
    /// The defaults, with `values` in their place. Throws OptionError for an unknown name.
    std::any read_options(const OptionValues& values) const;
    /// Throws OptionError unless each member of the struct of options keeps its rule.
    void check_options(const std::any& given, const Spelling& spell = {}) const;

    Model fit(const Problem& problem, const Control& control) const {
        return interface.fit(interface.options_for(*this, problem), problem, control);
    }
    Learner learner(const Problem& problem) const {
        return make_learner(*this, interface.options_for(*this, problem));
    }
};

std::span<const Algorithm* const> all_algorithms();
/// The row of the automatic model for those targets.
const Algorithm& automatic_row(TargetKind targets);
/// The row of a model that `Model::from_expansion` made, which has no fit.
const Algorithm& given_row(bool has_classes);
/// Null if there is none of that name, among all the algorithms and those rows.
const Algorithm* find_algorithm(std::string_view name);
const Algorithm& algorithm_of(const Model& model);

} // namespace mercer::detail
