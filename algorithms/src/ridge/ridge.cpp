#include "algorithms.hpp"
#include "baseline.hpp"
#include "ridge/low_rank.hpp"
#include "ridge/state.hpp"

#include <mercer/detail/learners.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/factorization.hpp>
#include <mercer/low_rank.hpp>

namespace mercer {
namespace detail {
namespace ridge {
namespace {

/// The samples with some weight, in the dual's terms.
struct Problem {
    Problem(const Gram& all, const arma::mat& targets, const Weights& given,
            const KernelRidge& options)
        : rows(given.positive_rows()),
          gram(std::ssize(rows) == all.size() ? all : all.subset(rows)),
          weights(gather(given, rows)), base(targets.row(rows[0]) * (options.intercept ? 1 : 0)),
          y(targets.rows(to_uvec(rows)).eval().each_row() - base) {}

    ShiftedGram system(double lambda, bool has_intercept) const {
        return ShiftedGram::penalised(gram, weights, lambda, has_intercept);
    }

    Factorization factorize(const KernelRidge& options, FactorPlan::Use use, const Run& run) const {
        const FactorPlan plan{
            .use = use,
            .columns = columns_of(y),
            .tolerance = options.tolerance,
            .max_iterations = options.max_iterations,
            .refuse_indefinite = [] { refuse_indefinite("ridge regression by iteration"); }};
        return {system(options.lambda, options.intercept), plan, run};
    }

    RidgeModel model(const Factorization::Solution& solution, const KernelRidge& options,
                     const Run& run) const {
        ModelData data{.algorithm = &row_of(KernelRidge()),
                       .summary = solution.summary,
                       .state = RidgeState{options.lambda, options.intercept}};
        const blas::Turn turn;
        const arma::mat& alpha = solution.x;
        // At the solution, y − Kα − b = λα/w. A stopped fit has no Kα but at a few rows.
        const bool is_whole = !solution.product.is_empty();
        const Indices some =
            is_whole ? sequence(gram.size())
                     : spread(gram.size(),
                              std::clamp<Index>(run.batch_bytes() / (8 * gram.size()), 8, 64));
        const arma::mat fitted =
            is_whole ? solution.product
                     : block(impl(gram), some, sequence(gram.size()), run.unstoppable()) * alpha;
        arma::mat errors = y.rows(to_uvec(some)) - fitted;
        const arma::vec own = weights(to_uvec(some));
        const arma::rowvec shift = own.t() * errors / arma::accu(own) * (options.intercept ? 1 : 0);
        errors.each_row() -= shift;
        data.summary.objective = arma::accu(own.t() * arma::square(errors)) +
                                 options.lambda * arma::dot(alpha.rows(to_uvec(some)), fitted);
        data.summary.objective *=
            static_cast<double>(gram.size()) / static_cast<double>(some.size());
        if (!alpha.is_finite() || !std::isfinite(data.summary.objective)) {
            fail("the solution overflows double precision: rescale the samples or the targets");
        }
        if (const auto warning = near_identity_warning(impl(gram), run)) {
            data.summary.warnings.push_back(*warning);
        }
        if (impl(gram).samples()) { // then the basis is the training set, and this gives variances
            data.as<RidgeState>().weights = to_vector(weights);
            // rᵀA⁻¹r, over the count that gives Student's law its variance.
            const arma::rowvec squares = arma::abs(arma::sum((y.each_row() - shift) % alpha, 0));
            data.as<RidgeState>().amplitudes =
                to_vector(squares / static_cast<double>(std::max<Index>(gram.size() - 3, 1)));
        }
        data.expansions = {impl(gram).expand(
            {sequence(gram.size()), to_coefficients(alpha), to_vector(base + shift)})};
        return RidgeModel(finish_model(std::move(data), impl(gram), run));
    }

    Indices rows;
    Gram gram;
    arma::vec weights;
    arma::rowvec base; ///< What is taken off the targets, so that a constant one is exactly 0.
    arma::mat y;
};

/// As `Algorithm::fit_trials`. It takes the first of the options, for as long as λ keeps falling or
/// keeps rising.
std::vector<Model> fit_trials(std::span<const std::any> trials, const detail::Problem& given,
                              const Control& control) {
    auto options = std::any_cast<KernelRidge>(trials[0]);
    check_options(options);
    std::vector<double> lambdas = {options.lambda};
    for (const std::any& trial : trials.subspan(1)) {
        const double lambda = std::any_cast<const KernelRidge&>(trial).lambda;
        const bool keeps_course =
            lambdas.size() == 1 || (lambda < lambdas.back()) == (lambdas[1] < lambdas[0]);
        if (!(lambda > 0 && std::isfinite(lambda) && lambdas[0] > 0 && keeps_course)) {
            break;
        }
        lambdas.push_back(lambda);
    }
    const bool is_rising = lambdas.back() > lambdas.front();
    std::ranges::sort(lambdas, std::greater());
    const Gram gram =
        with_all_digits(given.gram(0), {options.intercept, 1e-5 * lambdas.back()}, control);
    if (lambdas.back() == 0 || impl(gram).features() != nullptr || !impl(gram).is_valid()) {
        return {options.fit(given.gram(0), given.targets, given.weights, control)};
    }
    const arma::mat targets = checked_targets(given.targets, gram.size());
    const Run run =
        start_run(control, impl(gram), "this ridge regression",
                  {.held = Factorization::vector_bytes(gram.size(), 2 * columns_of(targets))});
    const Problem problem(gram, targets, Weights(given.weights, impl(gram)), options);
    options.lambda = lambdas.back();
    const std::vector<Factorization::Solution> solutions =
        problem.factorize(options, FactorPlan::Use::trials, run)
            .solve_trials(lambdas, problem.y, run);
    std::vector<Model> models;
    for (std::size_t k = 0; k < lambdas.size(); ++k) {
        options.lambda = lambdas[k];
        models.push_back(problem.model(solutions[k], options, run));
    }
    if (is_rising) {
        std::ranges::reverse(models);
    }
    return models;
}

void check_model(const ModelData& model) {
    const auto& state = model.as<RidgeState>();
    require_consistent(state.lambda >= 0, "options");
    require_consistent((state.weights.empty() ||
                        std::ssize(state.weights) == model.functions().basis().samples().size()) &&
                           std::ranges::all_of(state.weights, [](double w) { return w > 0; }),
                       "weights");
    const auto is_size = [](double value) { return value >= 0 && std::isfinite(value); };
    require_consistent(
        (state.amplitudes.empty() || std::ssize(state.amplitudes) == model.outputs()) &&
            std::ranges::all_of(state.amplitudes, is_size),
        "amplitudes");
}

} // namespace
} // namespace ridge

const Algorithm& row_of(const KernelRidge& /*options*/) {
    static const Algorithm row{
        .name = "ridge",
        .targets = TargetKind::quantities,
        .output = Output::quantities,
        .interface = interface_of<KernelRidge>(),
        .options = {searchable(option("lambda", &KernelRidge::lambda, zero_or_more, "the penalty")),
                    no_intercept_option<KernelRidge>(), tolerance_option<KernelRidge>(),
                    iterations_option<KernelRidge>()},
        .default_axis = [](const Targets&) { return Axis{"lambda", {10, 1, 0.1, 0.01, 1e-3}}; },
        .fit_trials = ridge::fit_trials,
        .fit_path =
            [](const Problem& problem, std::vector<double> lambdas, const Control& control) {
                return options_for<KernelRidge>(row_of(KernelRidge()), problem)
                    .path(problem.gram(0), problem.targets, std::move(lambdas), problem.weights,
                          control);
            },
        .add_suitable_options =
            [](OptionValues& given, const TrainingFacts& facts) {
                if (facts.noise) { // the fit is then the mean of the process that was learned
                    given.emplace("lambda", *facts.noise);
                }
            },
        .takes_weights = true,
        .takes_shards = true,
        .takes_several_targets = true,
        .state = state_format<RidgeState>,
        .check = ridge::check_model,
        .describe =
            [](const Model& model) { return Facts{{"lambda", RidgeModel(model).lambda()}}; },
        .fitted_options =
            [](const Model& model) {
                const RidgeModel own(model);
                return OptionValues{{"lambda", own.lambda()},
                                    {"no-intercept", own.has_intercept() ? 0.0 : 1.0}};
            },
        .uncertainty =
            [](const Model& model, const Samples& x, const Control& control) {
                return RidgeModel(model).uncertainty(x, control);
            },
        .to_onnx = onnx::ridge_outputs,
    };
    return row;
}

Model feature_map_model(const Gram& gram) { // any model whose prediction is its functions will do
    return make_model(
        {.algorithm = &row_of(KernelRidge()),
         .summary = {.method = "feature map", .approximation_error = approximation_error(gram)},
         .expansions = {feature_map(gram)},
         .state = RidgeState{},
         .notes = {.integers = {{"landmarks", impl(gram).approximation()->landmarks}}}});
}

} // namespace detail

RidgeModel KernelRidge::fit(const Gram& given_gram, const arma::mat& given,
                            std::span<const double> weights, const Control& control) const {
    using namespace detail;
    check_options(*this);
    const Gram gram = primal_if_it_fits(
        with_all_digits(given_gram, {intercept, 1e-5 * lambda}, control), 1, control);
    const arma::mat targets = checked_targets(given, gram.size());
    const Weights checked(weights, impl(gram));
    if (impl(gram).features() != nullptr) {
        auto [functions, summary] =
            ridge::solve_on_features(gram, targets, checked, *this, control);
        const Model model = finish_model({.algorithm = &row_of(KernelRidge()),
                                          .summary = std::move(summary),
                                          .expansions = {functions},
                                          .state = RidgeState{lambda, intercept}},
                                         impl(gram), Run(control));
        return RidgeModel(beside_baseline(model, given_gram, targets, checked, control));
    }
    const Run run =
        start_run(control, impl(gram), "this ridge regression",
                  {.held = Factorization::vector_bytes(gram.size(), columns_of(targets))});
    const ridge::Problem problem(gram, targets, checked, *this);
    // The system's memory is freed before the model copies the samples.
    const Factorization::Solution solution =
        problem.factorize(*this, FactorPlan::Use::solves, run).solve_checked(problem.y, run);
    return RidgeModel(beside_baseline(problem.model(solution, *this, run), given_gram, targets,
                                      checked, control));
}

RidgePath KernelRidge::path(const Gram& given_gram, const arma::mat& given,
                            std::vector<double> lambdas, std::span<const double> weights,
                            const Control& control) const {
    using namespace detail;
    check_options(*this);
    require_positive("the number of lambdas", std::ssize(lambdas));
    for (const double value : lambdas) {
        require_positive("a lambda on the path", value);
    }
    const Gram gram =
        with_all_digits(given_gram, {intercept, 1e-5 * std::ranges::min(lambdas)}, control);
    const Run run = start_run(control, impl(gram), "a path of lambdas");
    require_undivided("a path of lambdas", impl(gram));
    const arma::mat targets = checked_targets(given, gram.size());
    const Weights checked(weights, impl(gram));
    const ridge::Problem problem(gram, targets, checked, *this);
    if (problem.gram.size() < 2) {
        fail("there is one sample, but leaving one out needs at least two");
    }
    require_eigendecomposition("a path of lambdas", problem.gram.size(), run);
    Factorization::Solution solution;
    if (const auto finding = screen(impl(problem.gram), run)) {
        solution.summary.warnings.push_back(*finding +
                                            "; the solution is a stationary point, not a minimum");
    }
    run.report("decomposing", 0);
    const ShiftedGram system = problem.system(0, intercept);
    const arma::mat side = system.right_side(problem.y);
    Eigenpairs spectrum = [&] {
        arma::mat matrix = system.upper_triangle(run);
        matrix = arma::symmatu(matrix);
        return eigendecompose(matrix, run);
    }();
    spectrum.vectors = system.project(std::move(spectrum.vectors));
    const arma::mat parts = transposed_times(spectrum.vectors, side, run);
    const arma::mat squares = arma::square(spectrum.vectors);

    // With G = P·(A + λI)⁻¹·P, the error at a sample that is left out is uᵢ/(Gᵢᵢ·√wᵢ).
    std::vector<double> errors;
    KernelRidge best = *this;
    arma::mat best_u;
    const arma::rowvec sizes = arma::sum(arma::square(side), 0) + 1e-300;
    double least_share = arma::datum::inf;
    for (const double value : lambdas) {
        const arma::vec inverse = 1 / (spectrum.values + value);
        const arma::mat u = times(spectrum.vectors, parts.each_col() % inverse, run);
        const arma::vec own = times(squares, inverse, run);
        const arma::rowvec by_target = arma::sum(arma::square(u.each_col() / own), 0);
        const double error = arma::mean(by_target) / arma::accu(problem.weights);
        if (const double share = arma::accu(by_target / sizes);
            errors.empty() || share < least_share) {
            least_share = share;
            best.lambda = value;
            best_u = u;
        }
        errors.push_back(error);
    }
    solution.x = system.solution(best_u);
    solution.product = impl(problem.gram).multiply(solution.x, Precision::f64, run);
    const arma::mat residual = side - system.right_side(solution.product) - best.lambda * best_u;
    solution.summary.gap = arma::norm(residual, "fro") / (arma::norm(side, "fro") + 1e-300);
    solution.summary.stop_reason =
        solution.summary.gap <= tolerance ? StopReason::converged : StopReason::stalled;
    solution.summary.method = "eigendecomposition; Gram stored";
    return {std::move(lambdas), std::move(errors),
            RidgeModel(beside_baseline(problem.model(solution, best, run), given_gram, targets,
                                       checked, control))};
}

double RidgeModel::lambda() const { return detail::impl(*this).as<detail::RidgeState>().lambda; }

bool RidgeModel::has_intercept() const {
    return detail::impl(*this).as<detail::RidgeState>().has_intercept;
}

} // namespace mercer
