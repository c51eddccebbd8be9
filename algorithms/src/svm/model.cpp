#include "supervision.hpp"
#include "svm/calibration.hpp"
#include "svm/machine.hpp"

#include <mercer/algorithms/one_class.hpp>
#include <mercer/algorithms/svr.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>

namespace mercer {
namespace detail {

const SvmState& svm_state(const Model& model) { return impl(model).as<SvmState>(); }

Model single_class_machine(std::string_view algorithm, const Gram& gram, const Labels& labels,
                           bool has_probabilities) {
    ModelData model{
        .algorithm = find_algorithm(algorithm),
        .summary = {.warnings = {"training data in only one class, which is always predicted"}},
        .expansions = {impl(gram).expand({})},
        .classes = {labels.values()[0]},
        .label_names = labels.names(),
        .state = SvmState{.samples = gram.size(), .support_counts = {0}, .class_ranks = {0}}};
    if (has_probabilities) {
        model.as<SvmState>().sigmoids.emplace();
    }
    return make_model(std::move(model));
}

void svm::check_machines(const ModelData& model, Index count) {
    require_consistent(model.outputs() == count, "functions");
    const auto& state = model.as<SvmState>();
    require_consistent(std::ssize(state.dual.starts) == count + 1, "coefficients");
    check_coefficients(state.dual, std::ssize(state.support));
    require_positions(state.support, state.samples);
    require_consistent(std::ssize(state.intercepts) == count, "intercepts");
    for (const Index in_class : state.support_counts) {
        require_consistent(in_class >= 0 && in_class < Index{1} << 40, "support vectors");
    }
}

namespace {

void check_classifier(const ModelData& model) {
    const auto& state = model.as<SvmState>();
    const Index classes = std::ssize(model.classes);
    svm::check_machines(model, classes * (classes - 1) / 2);
    require_consistent(std::ssize(state.support_counts) == classes, "support vectors");
    require_consistent(std::ranges::is_permutation(state.class_ranks, sequence(classes)),
                       "classes");
    require_consistent(!state.sigmoids || std::ssize(*state.sigmoids) == 2 * model.outputs(),
                       "sigmoids");
}

/// Ties go to the class of lowest rank. Imported models rank their classes as LIBSVM did.
void vote(const ModelData& model, const double* values, Index stride, std::span<Index> winners) {
    const Indices& ranks = model.as<SvmState>().class_ranks;
    const Index classes = std::ssize(ranks);
    const Index count = std::ssize(winners);
    const bool zero_is_late = model.as<SvmState>().is_imported;
    std::vector<double> votes(classes * count); // doubles, so that the loops vectorise
    for (Index first = 0; first < classes; ++first) {
        for (Index second = first + 1; second < classes; ++second, values += stride) {
            const double least = zero_is_late && ranks[second] > ranks[first]
                                     ? -std::numeric_limits<double>::min()
                                     : 0;
            for (Index i = 0; i < count; ++i) {
                const double for_second = values[i] > least ? 1 : 0;
                votes[second * count + i] += for_second;
                votes[first * count + i] += 1 - for_second;
            }
        }
    }
    for (Index i = 0; i < count; ++i) {
        const auto merit = [&](Index k) { return std::pair(votes[k * count + i], -ranks[k]); };
        winners[i] = 0;
        for (Index k = 1; k < classes; ++k) {
            winners[i] = merit(k) > merit(winners[i]) ? k : winners[i];
        }
    }
}

void probabilities(const ModelData& model, std::span<const double> values, std::span<double> out) {
    svm::couple(*model.as<SvmState>().sigmoids, values, out);
}

bool is_calibrated(const ModelData& model) { return model.as<SvmState>().sigmoids.has_value(); }

void check_regressor(const ModelData& model) {
    svm::check_machines(model, 1);
    const auto& state = model.as<SvmState>();
    require_consistent(state.support_counts.size() == 1, "support vectors");
    require_consistent(state.epsilon.has_value(), "options");
}

void check_one_class(const ModelData& model) {
    svm::check_machines(model, 1);
    require_consistent(model.as<SvmState>().support_counts.size() == 1, "support vectors");
    require_consistent(model.classes == std::vector<Label>{-1, 1}, "classes");
    const std::vector<double>& marks = model.as<SvmState>().density_marks;
    require_consistent(marks.empty() || (marks.size() == 10 && std::ranges::is_sorted(marks)),
                       "probabilities");
}

/// LIBSVM's estimate (Que and Lin): each mark that the value reaches adds a tenth.
void inlier_probabilities(const ModelData& model, std::span<const double> values,
                          std::span<double> out) {
    const std::vector<double>& marks = model.as<SvmState>().density_marks;
    out[1] = std::clamp(
        static_cast<double>(std::ranges::upper_bound(marks, values[0]) - marks.begin()) / 10, 0.001,
        0.999);
    out[0] = 1 - out[1];
}

bool has_marks(const ModelData& model) { return !model.as<SvmState>().density_marks.empty(); }

void require_nu(std::string_view name, double nu) {
    if (!(nu > 0 && nu <= 1)) {
        fail<OptionError>("{} is {}, but must be above 0 and at most 1", name, nu);
    }
}

void require_rate(std::string_view name, double rate) {
    if (!(rate > 0 && rate < 1)) {
        fail<OptionError>("{} is {}, but must be between 0 and 1, such as 0.05", name, rate);
    }
}

/// C, ε and the tolerance are in the targets' units, and the defaults suit a deviation of 1.
template <typename Options> void follow_targets(OptionValues& given, const TrainingFacts& facts) {
    const double unit = robust_deviation(facts.targets);
    given.emplace("c", Options().c * unit);
    given.emplace("tolerance", Options().tolerance * std::max(unit, 1.0));
    if constexpr (requires { Options().epsilon; }) {
        given.emplace("epsilon", Options().epsilon * unit);
    }
}

/// Classes of a and b rows allow no ν above 2·min(a, b)/(a + b). If the default is above that, it
/// becomes half of it, as it is for classes of one size.
void keep_nu_feasible(OptionValues& given, const TrainingFacts& facts) {
    std::map<double, double> counts;
    for (const double label : facts.targets) {
        ++counts[label];
    }
    using Count = std::pair<const double, double>;
    const double least = std::ranges::min_element(counts, {}, &Count::second)->second;
    const double most = std::ranges::max_element(counts, {}, &Count::second)->second;
    if (const double largest = 2 * least / (least + most); largest < NuSvc().nu) {
        given.emplace("nu", largest / 2);
    }
}

/// ν bounds the training rows that are flagged, but says little of new ones.
void limit_false_alarms(OptionValues& given, const TrainingFacts& /*facts*/) {
    if (!given.contains("nu")) {
        given.emplace("false-alarm-rate", 0.05);
    }
}

/// The default ε would hold most targets whose deviation is small.
void narrow_tube(std::any& options, const Targets& targets, const std::vector<std::string>& fixed) {
    double& epsilon = std::any_cast<Svr&>(options).epsilon;
    const double scale = target_scale(std::get<std::vector<double>>(targets));
    if (epsilon == Svr().epsilon && scale <= 0.125 && std::ranges::count(fixed, "epsilon") == 0) {
        epsilon *= scale;
    }
}

std::vector<Model> fit_costs(std::span<const std::any> trials, const Problem& problem,
                             const Control& control) {
    std::vector<double> costs;
    for (const std::any& trial : trials) {
        costs.push_back(std::any_cast<const Svc&>(trial).c);
    }
    auto options = std::any_cast<Svc>(trials[0]);
    options.warm_start = problem.warm_start;
    return svm::fit_trials(options, costs, problem.gram(0), problem.labels.value(), problem.weights,
                           control);
}

template <typename Options> Option nu_option() {
    return searchable(option("nu", &Options::nu, require_nu,
                             "the most of the samples that may be errors, as a part"));
}

Axis nu_axis(const Targets& /*targets*/) { return {"nu", {0.7, 0.5, 0.3, 0.2, 0.1, 0.05}}; }

Facts describe_machine(const Model& model) {
    Facts facts = {{"support_vectors", SvmModel(model).support_count()}};
    if (!model.summary().approximation_error) {
        facts.emplace_back("margin_vectors", std::ssize(svm_state(model).margin_rows));
    }
    if (const std::optional<double> rate = svm_state(model).false_alarm_rate) {
        facts.emplace_back("false_alarm_rate", *rate);
    }
    if (model.classes().empty()) {
        facts.emplace_back("epsilon", *svm_state(model).epsilon);
    }
    return facts;
}

/// What the five machines' rows share.
template <typename Options>
Algorithm machine_row(std::string_view name, Output output, std::vector<Option> options,
                      void (*check)(const ModelData&)) {
    options.insert(options.end(), {tolerance_option<Options>(), iterations_option<Options>()});
    return {.name = name,
            .output = output,
            .interface = interface_of<Options>(),
            .options = std::move(options),
            .takes_weights = true,
            .has_support_vectors = true,
            .passes = 0.3, // about one matrix's worth of entries, in float
            .state = state_format<SvmState>,
            .check = check,
            .describe = describe_machine};
}

template <typename Options>
Algorithm classifier_row(std::string_view name, const Option& own, Axis (*axis)(const Targets&)) {
    Algorithm row = machine_row<Options>(name, Output::classes,
                                         {own, option("probability", &Options::probability, nullptr,
                                                      "give the model class probabilities")},
                                         check_classifier);
    row.targets = TargetKind::classes;
    row.default_axis = axis;
    row.is_one_against_one = true;
    row.decide = vote;
    row.probabilities = probabilities;
    row.has_probabilities = is_calibrated;
    row.to_onnx = onnx::voting_outputs;
    return row;
}

template <typename Options> Algorithm regressor_row(std::string_view name, const Option& own) {
    Algorithm row = machine_row<Options>(name, Output::quantities, {cost_option<Options>(), own},
                                         check_regressor);
    row.targets = TargetKind::quantities;
    row.default_axis = cost_axis;
    row.add_suitable_options = follow_targets<Options>;
    return row;
}

Algorithm one_class_row() {
    Algorithm row = machine_row<OneClassSvm>(
        "one-class", Output::inliers,
        {nu_option<OneClassSvm>(),
         option("false-alarm-rate", &OneClassSvm::false_alarm_rate, require_rate,
                "the part of new, normal samples to flag, set from held-out scores")},
        check_one_class);
    row.add_suitable_options = limit_false_alarms;
    row.decide = decide_highest;
    row.probabilities = inlier_probabilities;
    row.has_probabilities = has_marks;
    row.to_onnx = onnx::one_class_outputs;
    return row;
}

} // namespace

const Algorithm& row_of(const Svc& /*options*/) {
    static const Algorithm row = [] {
        Algorithm own = classifier_row<Svc>("svc", cost_option<Svc>(), cost_axis);
        own.fit_trials = fit_costs;
        return own;
    }();
    return row;
}

const Algorithm& row_of(const NuSvc& /*options*/) {
    static const Algorithm row = [] {
        Algorithm own = classifier_row<NuSvc>("nu-svc", nu_option<NuSvc>(), nu_axis);
        own.add_suitable_options = keep_nu_feasible;
        return own;
    }();
    return row;
}

const Algorithm& row_of(const Svr& /*options*/) {
    static const Algorithm row = [] {
        Algorithm own =
            regressor_row<Svr>("svr", searchable(option("epsilon", &Svr::epsilon, zero_or_more,
                                                        "the half-width of the tube")));
        own.suit_search = narrow_tube;
        return own;
    }();
    return row;
}

const Algorithm& row_of(const NuSvr& /*options*/) {
    static const Algorithm row = regressor_row<NuSvr>("nu-svr", nu_option<NuSvr>());
    return row;
}

const Algorithm& row_of(const OneClassSvm& /*options*/) {
    static const Algorithm row = one_class_row();
    return row;
}

} // namespace detail

using detail::impl;
using detail::svm_state;

SvmModel::SvmModel(const Model& model)
    : Model(model, {"svc", "nu-svc", "svr", "nu-svr", "one-class"}) {}

arma::mat SvmModel::decision_values(const Samples& x, const Control& control) const {
    return expansion()(x, control);
}

const std::vector<Index>& SvmModel::support() const { return svm_state(*this).support; }

const std::vector<Index>& SvmModel::support_counts() const {
    return svm_state(*this).support_counts;
}

Index SvmModel::support_count() const {
    return std::reduce(support_counts().begin(), support_counts().end());
}

const std::vector<Index>& SvmModel::margin_rows() const { return svm_state(*this).margin_rows; }

arma::sp_mat SvmModel::alpha() const { return arma::abs(dual_coefficients()); }

arma::sp_mat SvmModel::dual_coefficients() const {
    return to_sparse(svm_state(*this).dual, std::ssize(support()));
}

const std::vector<double>& SvmModel::intercepts() const { return svm_state(*this).intercepts; }

arma::mat SvmModel::weight_vectors() const {
    if (impl(kernel()).type->form != detail::Form::linear) {
        detail::fail("the kernel is {:.60}, but only linear() has a weight vector",
                     kernel().text());
    }
    return expansion().linear_weights();
}

std::optional<double> OneClassModel::false_alarm_rate() const {
    return svm_state(*this).false_alarm_rate;
}

double SvrModel::epsilon() const { return *svm_state(*this).epsilon; }

} // namespace mercer
