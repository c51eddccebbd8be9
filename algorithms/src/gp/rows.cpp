// The process's two rows in the table of algorithms: one for quantities and counts, and one for
// classes.

#include "algorithms.hpp"
#include "gp/state.hpp"

namespace mercer::detail {
namespace gp {
namespace {

constexpr std::array likelihood_names = {"gaussian", "bernoulli", "poisson"};

std::string name_of(Likelihood likelihood) {
    return likelihood_names.at(static_cast<std::size_t>(likelihood));
}

Option likelihood_option() {
    Option own = option("likelihood", &GaussianProcess::likelihood, nullptr,
                        "the law of an observation, for quantities, classes or counts");
    own.choices.assign(likelihood_names.begin(), likelihood_names.end());
    return own;
}

Facts facts_of(const Model& model) {
    const GpModel own(model);
    Facts facts = {{"likelihood", name_of(own.likelihood())}};
    if (own.likelihood() == Likelihood::gaussian) {
        facts.emplace_back("noise", own.noise());
    }
    facts.emplace_back("log_marginal_likelihood", own.log_marginal_likelihood());
    for (const auto& [name, value] :
         {std::pair{"likelihood_error", own.likelihood_error()}, {"jitter", own.jitter()}}) {
        if (value > 0) {
            facts.emplace_back(name, value);
        }
    }
    if (own.neighbours()) {
        facts.emplace_back("neighbours", *own.neighbours());
    }
    if (own.likelihood() == Likelihood::gaussian && own.target_scales().size() > 1) {
        facts.emplace_back("target_scales", own.target_scales());
    }
    return facts;
}

OptionValues options_of(const Model& model) {
    const GpModel own(model);
    OptionValues options = {{"no-intercept", own.has_intercept() ? 0.0 : 1.0},
                            {"likelihood", name_of(own.likelihood())}};
    if (own.neighbours()) {
        options["neighbours"] = static_cast<double>(*own.neighbours());
    }
    return options;
}

const Algorithm* variant_for(const OptionValues& given, std::optional<TargetKind> kind) {
    if (const auto named = given.find("likelihood"); named != given.end()) {
        kind = named->second == OptionValue("bernoulli") ? TargetKind::classes
                                                         : TargetKind::quantities;
    } else if (!kind && (given.contains("noise") || given.contains("neighbours"))) {
        kind = TargetKind::quantities;
    }
    return kind ? &row_of(GaussianProcess{.likelihood = kind == TargetKind::classes
                                                            ? Likelihood::bernoulli
                                                            : Likelihood::gaussian})
                : nullptr;
}

Algorithm quantity_row() {
    return {
        .name = "gp",
        .targets = TargetKind::quantities,
        .output = Output::quantities,
        .interface = interface_of<GaussianProcess>(),
        .options = {searchable(option("noise", &GaussianProcess::noise, zero_or_more, noise_help)),
                    likelihood_option(),
                    option("neighbours", &GaussianProcess::neighbours, above_zero,
                           "condition each row on this many near ones, such as 20, for time linear "
                           "in the samples"),
                    no_intercept_option<GaussianProcess>(),
                    off_option("no-priors", &GaussianProcess::priors, no_priors_help),
                    option("learn-on", &GaussianProcess::learn_on, above_zero, learn_on_help),
                    restarts_option<GaussianProcess>(), tolerance_option<GaussianProcess>(),
                    iterations_option<GaussianProcess>()},
        .kernel_learning =
            KernelLearning{[](std::any& options, const std::string& name) {
                               std::any_cast<GaussianProcess&>(options).fixed.push_back(name);
                           },
                           [](const Model& model) { return GpModel(model).relevance(); }},
        .variant = variant_for,
        .takes_weights = true,
        .takes_several_targets = true,
        .passes = 100,
        .state = state_format<State>,
        .check = check_model,
        .complete = complete_model,
        .describe = facts_of,
        .fitted_options = options_of,
        .uncertainty =
            [](const Model& model, const Samples& x, const Control& control) {
                return GpModel(model).uncertainty(x, control);
            },
        .predicts_deviations = true,
        .means = predict_means,
        .mean_gradients = mean_gradients,
        .has_plain_means = [](const ModelData& model) { return !model.as<State>().has_counts; },
        .to_onnx = onnx::process_outputs,
    };
}

Algorithm class_row() {
    Algorithm row = quantity_row();
    row.name = "gp-classifier";
    row.targets = TargetKind::classes;
    row.output = Output::classes;
    row.interface.fit = [](const std::any& options, const Problem& problem,
                           const Control& control) -> Model {
        return std::any_cast<const GaussianProcess&>(options).fit(
            problem.gram(0), problem.labels.value(), problem.weights, control);
    };
    row.takes_several_targets = row.predicts_deviations = false;
    row.uncertainty = nullptr;
    row.means = nullptr;
    row.class_probabilities = class_probabilities;
    row.decide = decide_highest;
    return row;
}

} // namespace
} // namespace gp

const Algorithm& row_of(const GaussianProcess& options) {
    static const Algorithm for_quantities = gp::quantity_row();
    static const Algorithm for_classes = gp::class_row();
    return options.likelihood == Likelihood::bernoulli ? for_classes : for_quantities;
}

} // namespace mercer::detail
