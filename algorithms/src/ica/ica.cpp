#include "algorithms.hpp"
#include "ica/contrast.hpp"

#include <mercer/detail/kernel/kernel_node.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

#include <numbers>

namespace mercer {
namespace detail {
namespace ica {
namespace {

constexpr Index most_components = 64;
constexpr Index most_features = 10'000;
/// Starts are searched for on this many samples.
constexpr Index search_samples = 2000;

/// Rotates each pair of sources to its best angle on a grid. Unlike a descent, this is not caught
/// by the local minima of sources with several modes.
void sweep_pairs(const ContrastFunction& contrast, const arma::mat& white, arma::mat& rotation) {
    constexpr int angles = 10;
    const auto turn = [](int step) -> arma::mat {
        const double angle = std::numbers::pi / 2 * step / angles;
        return {{std::cos(angle), -std::sin(angle)}, {std::sin(angle), std::cos(angle)}};
    };
    bool has_moved = true;
    for (int sweep = 0; has_moved && sweep < (rotation.n_cols == 2 ? 1 : 4); ++sweep) {
        has_moved = false;
        for (arma::uword a = 0; a < rotation.n_cols; ++a) {
            for (arma::uword b = a + 1; b < rotation.n_cols; ++b) {
                const arma::uvec pair = {a, b};
                const arma::mat sources = white * rotation.cols(pair);
                arma::vec values(angles);
                for (int k = 0; k < angles; ++k) {
                    values[k] = contrast(sources * turn(k - angles / 2));
                }
                const int best = static_cast<int>(values.index_min()) - angles / 2;
                rotation.cols(pair) = rotation.cols(pair) * turn(best);
                has_moved = has_moved || std::abs(best) > 1;
            }
        }
    }
}

/// BFGS on the angles of the rotations near the current one. It works in place, so that a stop
/// keeps what was gained.
void descend(const ContrastFunction& contrast, const arma::mat& white, const KernelIca& options,
             arma::mat& rotation, Summary& summary) {
    const arma::uvec upper = arma::trimatu_ind(arma::size(rotation), 1);
    const auto evaluate = [&](const arma::mat& at, arma::vec& gradient) {
        const arma::mat sources = white * at;
        arma::mat slopes;
        const double value = contrast(sources, &slopes);
        const arma::mat moment = sources.t() * slopes;
        gradient = arma::mat(moment - moment.t())(upper);
        return value;
    };
    const auto turned = [&](const arma::vec& step) -> arma::mat { // by Cayley's transform
        arma::mat half(arma::size(rotation), arma::fill::zeros);
        half(upper) = step / 2;
        half -= half.t().eval();
        const arma::mat one = arma::eye(arma::size(half));
        return rotation * arma::solve(one - half, one + half);
    };

    arma::vec gradient;
    summary.objective = evaluate(rotation, gradient);
    arma::mat inverse =
        arma::eye(upper.n_elem, upper.n_elem) * 0.05 / (arma::abs(gradient).max() + 1e-300);
    for (summary.iterations = 0; summary.gap > options.tolerance; ++summary.iterations) {
        if (summary.iterations >= options.max_iterations.value_or(200)) {
            summary.stop_reason = StopReason::iteration_limit;
            return;
        }
        arma::vec step = -inverse * gradient;
        step /= std::max(1.0, arma::abs(step).max() / 0.3);
        arma::vec next;
        for (; (summary.gap = arma::abs(step).max()) > options.tolerance / 4; step /= 3) {
            const double value = evaluate(turned(step), next);
            if (value > summary.objective + 1e-4 * arma::dot(gradient, step)) {
                continue;
            }
            const arma::vec change = next - gradient;
            if (const double along = arma::dot(change, step); along > 0) {
                if (summary.iterations == 0) {
                    inverse = arma::eye(arma::size(inverse)) * along / arma::dot(change, change);
                }
                const arma::vec image = inverse * change;
                inverse += ((1 + arma::dot(change, image) / along) * step * step.t() -
                            image * step.t() - step * image.t()) /
                           along;
            }
            rotation = turned(step);
            summary.objective = value;
            gradient = next;
            break;
        }
    }
}

Summary find_rotation(const KernelIca& options, const arma::mat& white, arma::mat& best,
                      const Run& run) {
    const ContrastFunction contrast(options, rows_of(white), run);
    Generator random(run.seed());
    const arma::mat some = white.rows(to_uvec(random.choose(rows_of(white), search_samples)));
    const Index size = columns_of(white);
    best.eye(size, size);
    Summary kept{.objective = size > 1 ? arma::datum::inf : 0, .gap = size > 1 ? 1.0 : 0};
    for (Index restart = 0; size > 1 && restart < options.restarts; ++restart) {
        run.report("separating",
                   static_cast<double>(restart) / static_cast<double>(options.restarts));
        arma::mat rotation = restart == 0 ? best : arma::mat(arma::orth(random.matrix(size, size)));
        Summary summary{.objective = arma::datum::inf, .gap = 1};
        const auto stopped = until_stopped(run, [&] {
            sweep_pairs(contrast, some, rotation);
            descend(contrast, white, options, rotation, summary);
        });
        if (summary.objective <= kept.objective) {
            kept = summary;
            best = rotation;
        }
        if (stopped) {
            kept.stop_reason = *stopped;
            break;
        }
    }
    kept.method = fmt::format("BFGS over rotations from {} starts, on the {} contrast of {}",
                              options.restarts, options.contrast == Contrast::kgv ? "KGV" : "KCCA",
                              contrast.kernel().text());
    return kept;
}

/// The map from centred features to uncorrelated ones of variance 1.
arma::mat whitener(const arma::mat& centred, std::optional<Index> wanted, const Run& run) {
    const arma::mat covariance = cross_product(centred, run) / static_cast<double>(centred.n_rows);
    // The rank is judged with each feature in its own units.
    arma::vec units = arma::sqrt(covariance.diag());
    units.replace(0, 1);
    Eigenpairs pairs = eigendecompose(covariance / (units * units.t()), run);
    const auto rank =
        static_cast<Index>(arma::accu(pairs.values > 1e-12 * static_cast<double>(units.n_elem)));
    const Index count = wanted.value_or(rank);
    if (count > std::min(rank, most_components) || count == 0) {
        fail("{} sources are asked for, but the {} samples span {} directions, and the limit is {}",
             count, centred.n_rows, rank, most_components);
    }
    if (count < rank) { // then the directions of most variance
        pairs = eigendecompose(covariance, run);
        units.ones();
    }
    return (pairs.vectors.head_cols(count).eval().each_row() /
            arma::sqrt(pairs.values.head(count)).t())
               .eval()
               .each_col() /
           units;
}

/// The rows of W as a basis, stored as the samples are.
Expansion linear_functions(const arma::mat& unmixing, const arma::rowvec& mean,
                           const Samples& like) {
    static const KernelType dot{.name = "linear",
                                .formula = {},
                                .form = Form::linear,
                                .build = [](KernelNode&, const Builder& x) { return x.dot(); }};
    return make_expansion(make_kernel(dot, {}), stored_like(like, unmixing.t()),
                          to_coefficients(arma::eye(unmixing.n_rows, unmixing.n_rows)),
                          to_vector(-unmixing * mean.t()));
}

struct State {
    std::vector<double> mean;
    std::vector<double> mixing; ///< By source.

    static void fields(auto& self, auto& field) {
        field("mean", self.mean);
        field("mixing", self.mixing);
    }
};

void check_model(const ModelData& model) {
    const Index features = model.functions().basis().samples().features();
    require_consistent(std::ssize(model.as<State>().mean) == features, "means");
    require_consistent(std::ssize(model.as<State>().mixing) == features * model.outputs(),
                       "sources");
}

Option contrast_option() {
    Option own = option("contrast", &KernelIca::contrast, nullptr, "the measure of dependence");
    own.choices = {"kgv", "kcca"};
    return own;
}

Facts facts_of(const Model& model) {
    return {{"unmixing", IcaModel(model).unmixing()}, {"mixing", IcaModel(model).mixing()}};
}

} // namespace
} // namespace ica

const Algorithm& row_of(const KernelIca& /*options*/) {
    static const Algorithm row{
        .name = "ica",
        .output = Output::sources,
        .interface = interface_of<KernelIca>(),
        .options = {components_option<KernelIca>(), kappa_option<KernelIca>(),
                    restarts_option<KernelIca>(), ica::contrast_option(),
                    tolerance_option<KernelIca>(), iterations_option<KernelIca>()},
        .takes_gram = false,
        .state = state_format<ica::State>,
        .check = ica::check_model,
        .describe = ica::facts_of,
    };
    return row;
}

} // namespace detail

IcaModel KernelIca::fit(const Samples& x, const Control& control) const {
    using namespace detail;
    check_options(*this);
    const blas::Turn turn;
    if (x.size() < 2 || Vectors(x).width() > ica::most_features || x.features() == 0) {
        fail("there are {} samples of {} features, but ICA needs more than 1 sample and from 1 to "
             "{} features",
             x.size(), x.features(), ica::most_features);
    }
    // The centred samples; the whitened ones, the sources and their slopes; and the covariance's
    // decomposition.
    const auto width = static_cast<double>(x.features());
    const auto sources = static_cast<double>(
        std::min({components.value_or(x.features()), x.features(), ica::most_components}));
    const Run run =
        Run(control).claim({.held = 8 * static_cast<double>(x.size()) * (width + 3 * sources),
                            .per_thread = 1 << 20,
                            .later = std::max(56 * width * width, 22'400 * sources * sources)},
                           "this ICA");
    require_cpu("ICA", run);
    arma::mat centred = x.to_matrix();
    const arma::rowvec first = centred.row(0); // so that a constant feature becomes exactly 0
    centred.each_row() -= first;
    for (arma::uword j = 0; j < centred.n_cols; ++j) {
        if (is_rounding_noise(arma::abs(centred.col(j)).max(), std::abs(first[j]))) {
            centred.col(j).zeros();
        }
    }
    const arma::rowvec shift = arma::mean(centred);
    centred.each_row() -= shift;
    const arma::mat whitener = ica::whitener(centred, components, run);

    ModelData model{.algorithm = &row_of(KernelIca())};
    arma::mat rotation;
    model.summary = ica::find_rotation(*this, centred * whitener, rotation, run);
    arma::mat unmixing = (whitener * rotation).t();
    arma::mat mixing = centred.t() * (centred * unmixing.t()) / static_cast<double>(x.size());
    for (arma::uword j = 0; j < mixing.n_cols; ++j) {
        const double sign = leading_sign(mixing.col(j));
        mixing.col(j) *= sign;
        unmixing.row(j) *= sign;
    }
    const arma::uvec order = arma::stable_sort_index(arma::sum(arma::square(mixing)), "descend");
    model.state = ica::State{to_vector(first + shift), to_vector(mixing.cols(order))};
    model.expansions = {ica::linear_functions(unmixing.rows(order), first + shift, x)};
    return IcaModel(make_model(std::move(model)));
}

arma::mat IcaModel::sources(const Samples& x, const Control& control) const {
    return predict(x, control);
}

arma::mat IcaModel::unmixing() const { return expansion().basis().to_matrix(); }

arma::mat IcaModel::mixing() const {
    return {detail::impl(*this).as<detail::ica::State>().mixing.data(), mean().size(),
            static_cast<arma::uword>(expansion().outputs())};
}

const std::vector<double>& IcaModel::mean() const {
    return detail::impl(*this).as<detail::ica::State>().mean;
}

} // namespace mercer
