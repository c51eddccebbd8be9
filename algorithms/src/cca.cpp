#include "algorithms.hpp"

#include <mercer/algorithms/cca.hpp>
#include <mercer/detail/low_rank/features.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/detail/solvers/pivoted_cholesky.hpp>

namespace mercer {
namespace detail {
namespace cca {
namespace {

constexpr Index most_exact = 2000;
/// Past this rank, the decompositions would take minutes.
constexpr Index most_rank = 4000;

/// Matrices of rank × rank that a fit holds at once.
constexpr Index squares = 12;

std::vector<Indices> in_blocks(const Indices& rows, Index rank, const Run& run) {
    const Index step = PivotedCholesky::rows_at_once(rank, run);
    std::vector<Indices> blocks(divide_up(std::ssize(rows), step));
    for (Index k = 0; k < std::ssize(rows); ++k) {
        blocks[k / step].push_back(rows[k]);
    }
    return blocks;
}

/// One view as explicit features.
class View {
public:
    View(const Gram& gram, const KernelCca& options, Index memory, const Run& run) : gram_(gram) {
        const auto n = static_cast<double>(gram.size());
        require_undivided("CCA", impl(gram));
        require_semidefinite("CCA", impl(gram), run);
        const double rounding =
            16 * arma::datum::eps * arma::accu(arma::vec(diagonal(impl(gram), run)));
        const bool is_small = gram.size() <= most_exact;
        if (is_small) { // so that a large mean hides no direction
            gram_ = centred(gram, run);
        }
        // A quarter of `memory` may hold each view's factor, and half the matrices of rank ×
        // rank.
        const auto most = std::clamp<Index>(
            static_cast<Index>(std::sqrt(std::max<Index>(memory, 1 << 20) / 2 / (8 * squares))), 1,
            most_rank);
        const double enough = is_small ? 0 : n * options.kappa * options.tolerance / 10;
        cholesky_.emplace(impl(gram_), most, std::max(enough, rounding), run, arma::vec(),
                          memory / 4 / (8 * gram.size()));
        gap = std::max(cholesky_->unexplained() - rounding, 0.0) / (n * options.kappa);
        origin_ = arma::mean(cholesky_->rows(spread(gram.size(), 256), run));
    }

    Index rank() const { return cholesky_->rank(); }
    /// Of some samples. They are roughly centred, so that their moments do not cancel.
    arma::mat features(const Indices& rows, const Run& run) const {
        arma::mat f = cholesky_->rows(rows, run);
        f.each_row() -= origin_;
        return f;
    }
    /// Features times `weights`, but for a constant.
    arma::mat scores(const Indices& rows, const arma::mat& weights, const Run& run) const {
        const arma::mat on_pivots = divide_by_lower(cholesky_->lower(), weights, true);
        arma::mat result(rows.size(), weights.n_cols);
        for (Index first = 0; const Indices& some : in_blocks(rows, rank(), run)) {
            result.rows(first, first + some.size() - 1) =
                times(block(impl(gram_), some, cholesky_->pivots(), run), on_pivots, run);
            first += std::ssize(some);
        }
        return result;
    }

    /// Also adds the approximation in the Gram, if any, to the summary.
    Expansion expand(const arma::mat& weights, const arma::vec& mean, Summary& summary) const {
        if (const Approximation* approximation = impl(gram_).approximation()) {
            summary.method += "; " + approximation->description;
            summary.approximation_error =
                std::max(summary.approximation_error.value_or(0), approximation->error);
        }
        return impl(gram_).expand(
            {cholesky_->pivots(),
             to_coefficients(divide_by_lower(cholesky_->lower(), weights, true)),
             to_vector(-(origin_ + mean.t()) * weights)});
    }

    double gap = 0;

private:
    Gram gram_;
    std::optional<PivotedCholesky> cholesky_;
    arma::rowvec origin_;
};

/// Sums of products of the two views' features.
struct Moments {
    Moments(Index f_rank, Index g_rank)
        : f_sum(f_rank), g_sum(g_rank), ff(f_rank, f_rank), gg(g_rank, g_rank), fg(f_rank, g_rank) {
    }

    void add(const View& x, const View& y, const Indices& rows, const Run& run) {
        for (const Indices& some : in_blocks(rows, std::max(x.rank(), y.rank()), run)) {
            const arma::mat f = x.features(some, run);
            const arma::mat g = y.features(some, run);
            count += static_cast<double>(some.size());
            f_sum += arma::sum(f).t();
            g_sum += arma::sum(g).t();
            ff += cross_product(f, run);
            gg += cross_product(g, run);
            fg += transposed_times(f, g, run);
        }
    }
    arma::mat covariance(const arma::mat& products, const arma::vec& a, const arma::vec& b) const {
        return (products - a * b.t() / count) / count;
    }

    double count = 0;
    arma::vec f_sum, g_sum;
    arma::mat ff, gg, fg;
};

struct Directions {
    arma::mat first, second;
    arma::vec correlations;
};

Directions solve(const Moments& m, const KernelCca& options, const Run& run) {
    Directions result;
    if (!m.fg.is_empty()) {
        const auto whitener = [&](const arma::mat& products, const arma::vec& sum) -> arma::mat {
            const Eigenpairs pairs = eigendecompose(m.covariance(products, sum, sum), run);
            return pairs.vectors.each_row() /
                   arma::sqrt(arma::abs(pairs.values) + options.kappa).t();
        };
        const arma::mat left = whitener(m.ff, m.f_sum);
        const arma::mat right = whitener(m.gg, m.g_sum);
        const arma::mat link =
            transposed_times(left, times(m.covariance(m.fg, m.f_sum, m.g_sum), right, run), run);
        // Only the leading pairs are wanted, so the singular values are taken in their span alone.
        const arma::uword kept = std::min<arma::uword>(
            {static_cast<arma::uword>(options.components), link.n_rows, link.n_cols});
        const arma::mat span =
            eigendecompose(cross_product(link, run), run).vectors.head_cols(kept);
        require_decomposable(arma::svd_econ(result.first, result.correlations, result.second,
                                            times(link, span, run)));
        result.first = left * result.first;
        result.second = right * (span * result.second);
    }
    result.first.resize(m.ff.n_rows, options.components);
    result.second.resize(m.gg.n_rows, options.components);
    result.correlations.resize(options.components, 1);
    return result;
}

std::vector<double> plain_correlations(arma::mat a, arma::mat b) {
    a.each_row() -= arma::mean(a);
    b.each_row() -= arma::mean(b);
    return to_vector(arma::sum(arma::normalise(a) % arma::normalise(b)));
}

struct State {
    std::vector<double> correlations;
    std::vector<double> held_out_correlations; ///< Empty if too few rows were held out.

    static void fields(auto& self, auto& field) {
        field("correlations", self.correlations);
        field("held_out", self.held_out_correlations);
    }
};

void check_model(const ModelData& model) {
    require_consistent(model.expansions.size() == 2 &&
                           model.expansions[1].outputs() == model.outputs(),
                       "functions");
    require_consistent(std::ssize(model.as<State>().correlations) == model.outputs(),
                       "correlations");
}

Facts facts_of(const Model& model) {
    const auto& state = impl(model).as<State>();
    return {{"correlations", state.correlations},
            {"held_out_correlations", state.held_out_correlations}};
}

} // namespace
} // namespace cca

const Algorithm& row_of(const KernelCca& /*options*/) {
    static const Algorithm row{
        .name = "cca",
        .output = Output::canonical_variates,
        .interface = interface_of<KernelCca>(),
        .options = {components_option<KernelCca>(), kappa_option<KernelCca>(),
                    tolerance_option<KernelCca>()},
        .takes_second_view = true,
        .passes = 0, // only the columns of its pivots
        .state = state_format<cca::State>,
        .check = cca::check_model,
        .describe = cca::facts_of,
    };
    return row;
}

} // namespace detail

using detail::impl;

CcaModel KernelCca::fit(const Gram& first, const Gram& second, const Control& control) const {
    using namespace detail;
    check_options(*this);
    if (!(held_out >= 0 && held_out < 1)) {
        fail<OptionError>("held_out is {}, but must be 0 or more and under 1", held_out);
    }
    const Index n = first.size();
    require_one_per_sample("rows in the second view", second.size(), n);
    if (components > n) {
        fail("{} components are asked for, but there are only {} samples", components, n);
    }
    const Run run = Run(control).claim(
        {.held = static_cast<double>(n) * (96 + 8 * static_cast<double>(components)),
         .per_thread =
             std::max(impl(first).traits().thread_bytes(), impl(second).traits().thread_bytes()),
         .later = 1 << 20},
        "this CCA");
    const Index memory = run.memory();
    const cca::View x(without_large_offsets(first, control), *this, memory, run);
    const cca::View y(without_large_offsets(second, control), *this, memory, run);

    const blas::Turn turn;
    Indices held =
        Generator(run.seed()).choose(n, static_cast<Index>(held_out * static_cast<double>(n)));
    std::ranges::sort(held);
    Indices others;
    std::ranges::set_difference(sequence(n), held, std::back_inserter(others));
    ModelData model{.algorithm = &row_of(KernelCca()), .state = cca::State{}};
    auto& state = model.as<cca::State>();
    cca::Moments moments(x.rank(), y.rank());
    moments.add(x, y, others, run);
    if (held.size() >= 3) {
        const cca::Directions trial = cca::solve(moments, *this, run);
        state.held_out_correlations = cca::plain_correlations(x.scores(held, trial.first, run),
                                                              y.scores(held, trial.second, run));
    }
    moments.add(x, y, held, run);
    cca::Directions found = cca::solve(moments, *this, run);
    state.correlations = to_vector(found.correlations);

    const arma::mat scores = x.scores(sequence(n), found.first, run);
    for (Index c = 0; c < components; ++c) {
        const double sign = leading_sign(scores.col(c) - arma::mean(scores.col(c)));
        found.first.col(c) *= sign;
        found.second.col(c) *= sign;
    }

    Summary& summary = model.summary;
    summary.objective = -arma::accu(found.correlations);
    summary.gap = std::max(x.gap, y.gap);
    summary.method = fmt::format("singular values on Cholesky factors of ranks {} and {}",
                                 found.first.n_rows, found.second.n_rows);
    if (summary.gap > tolerance) {
        summary.stop_reason = StopReason::iteration_limit;
        summary.warnings.push_back(
            fmt::format("the factors, which the memory budget and a rank of {} limit, miss some "
                        "variance: raise kappa or the budget, or widen the kernel",
                        cca::most_rank));
    }
    model.expansions = {x.expand(found.first, moments.f_sum / moments.count, summary),
                        y.expand(found.second, moments.g_sum / moments.count, summary)};
    name_device(summary, run);
    return CcaModel(make_model(std::move(model)));
}

arma::mat CcaModel::transform_first(const Samples& x, const Control& control) const {
    return predict(x, control);
}

arma::mat CcaModel::transform_second(const Samples& y, const Control& control) const {
    return second_expansion()(y, control);
}

const Expansion& CcaModel::second_expansion() const { return impl(*this).expansions[1]; }

const std::vector<double>& CcaModel::correlations() const {
    return impl(*this).as<detail::cca::State>().correlations;
}

const std::vector<double>& CcaModel::held_out_correlations() const {
    return impl(*this).as<detail::cca::State>().held_out_correlations;
}

std::vector<double> CcaModel::correlations(const Samples& x, const Samples& y,
                                           const Control& control) const {
    detail::require_one_per_sample("rows in the second view", y.size(), x.size());
    if (x.size() == 0) {
        detail::fail("there are no pairs, but a correlation needs some");
    }
    return detail::cca::plain_correlations(transform_first(x, control),
                                           transform_second(y, control));
}

} // namespace mercer
